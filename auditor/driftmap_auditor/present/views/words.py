"""Times, counts and names as the pages say them. Every time is in UTC."""

from datetime import UTC, datetime, timedelta

from driftmap_auditor.model.words import counted, day

_UNITS = (
    ("day", timedelta(days=1)),
    ("hour", timedelta(hours=1)),
    ("minute", timedelta(minutes=1)),
)


def moment(at: datetime) -> str:
    return f"{day(at)}, {at.astimezone(UTC):%H:%M} UTC"


def relative(at: datetime, now: datetime) -> str:
    """Such as "3 hours ago" or "in 2 days"."""
    for name, length in _UNITS:
        if (count := abs(at - now) // length) > (name == "day"):
            return f"{counted(count, name)} ago" if at < now else f"in {counted(count, name)}"
    return "just now" if at <= now else "in a moment"


def policy_name(label: str) -> str:
    return "no policy" if label == "none" else f"policy {label}"
