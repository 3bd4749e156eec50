"""Times, counts and names as the pages say them. Every time is in UTC."""

from datetime import UTC, datetime, timedelta

from driftmap_auditor.suites import get_suite, suite_names
from driftmap_auditor.suites.intervals import shown
from driftmap_core.countries import countries

Tile = tuple[str, str, str]
"""A headline figure: its name, its value and a note."""

_UNITS = (
    ("day", timedelta(days=1)),
    ("hour", timedelta(hours=1)),
    ("minute", timedelta(minutes=1)),
)


def day(at: datetime) -> str:
    return f"{at.astimezone(UTC):%d %b %Y}".lstrip("0")


def moment(at: datetime) -> str:
    return f"{day(at)}, {at.astimezone(UTC):%H:%M} UTC"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def relative(at: datetime, now: datetime) -> str:
    """Such as "3 hours ago" or "in 2 days"."""
    for name, length in _UNITS:
        if (count := abs(at - now) // length) > (name == "day"):
            return f"{counted(count, name)} ago" if at < now else f"in {counted(count, name)}"
    return "just now" if at <= now else "in a moment"


def suite_title(name: str | None) -> str:
    if name is None:
        return "The whole audit"
    return get_suite(name).title if name in suite_names() else name


def country_name(code: str) -> str:
    return countries()[code].name if code in countries() else code


def policy_name(label: str) -> str:
    return "no policy" if label == "none" else f"policy {label}"


def likely(
    low: float | None, high: float | None, note: str, *, digits: int = 0, signed: bool = False
) -> str:
    """A 95% interval, and what else there is to say. Nothing, of a figure without one."""
    if low is None or high is None:
        return ""
    start, end = (shown(each, digits=digits, signed=signed) for each in (low, high))
    return f"likely {start} to {end}; {note}"
