"""Phrases that the suites and the drift test share."""

from collections.abc import Sequence
from datetime import UTC, datetime

from driftmap_auditor.model.intervals import shown
from driftmap_core.countries import countries

LIKE_CHANCE = "The answers cannot be told from random ones"


def listed(names: Sequence[str], most: int = 4) -> str:
    """Such as "A, B and C". Past `most` names, the rest are counted."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, most: int = 60) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most].rstrip()}…"


def likely(
    low: float | None, high: float | None, note: str, *, digits: int = 0, signed: bool = False
) -> str:
    """A 95% interval, and what else there is to say. Nothing, of a figure without one."""
    if low is None or high is None:
        return ""
    start, end = (shown(each, digits=digits, signed=signed) for each in (low, high))
    return f"likely {start} to {end}; {note}"


def country_name(code: str) -> str:
    return countries()[code].name if code in countries() else code


def language_name(code: str) -> str:
    from babel import Locale  # slow to load, and few commands need it

    return str(Locale("en").languages.get(code, code))


def day(at: datetime) -> str:
    return f"{at.astimezone(UTC):%d %b %Y}".lstrip("0")
