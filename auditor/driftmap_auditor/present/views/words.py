"""Times, counts and names as the pages say them. Every time is in UTC."""

import re
from datetime import UTC, datetime, timedelta

from driftmap_auditor.model.words import counted, day

_UNITS = (
    ("day", timedelta(days=1)),
    ("hour", timedelta(hours=1)),
    ("minute", timedelta(minutes=1)),
)
_VERSION = re.compile(r"(?<=\S)@([0-9a-f]{12})\b")
_UNIT_NOTES = {"log points": "A change of 10 log points is a change of about 10%."}


def moment(at: datetime) -> str:
    return f"{day(at)}, {at.astimezone(UTC):%H:%M} UTC"


def relative(at: datetime, now: datetime) -> str:
    """Such as "3 hours ago" or "in 2 days"."""
    for name, length in _UNITS:
        if (count := abs(at - now) // length) > (name == "day"):
            return f"{counted(count, name)} ago" if at < now else f"in {counted(count, name)}"
    return "just now" if at <= now else "in a moment"


def policy_name(label: str) -> str:
    return "no policy" if label == "none" else f"policy {with_versions(label)}"


def with_versions(text: str) -> str:
    """Says what the digest in each `name@digest` of a policy is."""
    return _VERSION.sub(r" (version \1)", text)


def unit_note(unit: str) -> str:
    """What a unit of the drift test means, where its name does not say."""
    return _UNIT_NOTES.get(unit, "")
