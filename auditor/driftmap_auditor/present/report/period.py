"""A report's period, and the gaps in monitoring within it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise

from driftmap_core.errors import ConfigError
from driftmap_core.schedules import Schedule

UNSCHEDULED_GAP = timedelta(days=8)  # a weekly audit, and a day's grace
EARLIEST, LATEST = date(1970, 1, 1), date(9000, 1, 1)


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, both included. An end that is None is open."""

    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if not all(EARLIEST <= day <= LATEST for day in (self.since, self.until) if day):
            raise ConfigError(f"a period lies between {EARLIEST.year} and {LATEST.year}")
        if self.since and self.until and self.since > self.until:
            raise ConfigError(f"the period ends ({self.until}) before it starts ({self.since})")

    @property
    def start(self) -> datetime:
        return datetime.combine(self.since or EARLIEST, time.min, UTC)

    @property
    def end(self) -> datetime:
        return datetime.combine(self.until or LATEST, time.max, UTC)

    def first_moment(self, activity: Sequence[datetime], default: datetime) -> datetime:
        """An open period runs from the first activity."""
        return self.start if self.since else min(activity, default=default)


@dataclass(frozen=True)
class Gap:
    start: datetime
    end: datetime
    suites: Sequence[str]


def find_gaps(
    measured: Mapping[str, Sequence[datetime]],
    start: datetime,
    end: datetime,
    schedule: Schedule | None,
) -> list[Gap]:
    """`measured` has the times at which each suite gave a measurement."""
    gaps: dict[tuple[datetime, datetime], list[str]] = {}
    for suite, times in measured.items():
        for before, after in pairwise([start, *sorted(times), end]):
            if after >= _overdue(before, schedule):
                gaps.setdefault((before, after), []).append(suite)
    return [Gap(*span, suites) for span, suites in sorted(gaps.items())]


def _overdue(last: datetime, schedule: Schedule | None) -> datetime:
    """A late audit is no gap until the one after it falls due."""
    if schedule is None:
        return last + UNSCHEDULED_GAP
    return schedule.slot_after(schedule.slot_after(last))
