"""The slots of a cron schedule in a time zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from croniter import croniter

MAX_CLOCK_CHANGE = timedelta(hours=3)
MAX_COUNTED_SLOTS = 10_000
_YEAR_START = datetime(2001, 1, 1, tzinfo=UTC)  # any year would do
_YEAR = timedelta(days=365)


@dataclass(frozen=True)
class Schedule:
    """Each time on the wall clock is one slot, also where daylight saving skips or repeats it.

    A repeated time is due when it first comes. A skipped one is due as if the clock had not yet
    changed: 02:30 at 03:30.
    """

    cron: str
    timezone: str = "UTC"

    def __str__(self) -> str:
        return f"{self.cron} ({self.timezone})"

    def slot_after(self, moment: datetime) -> datetime:
        """In UTC."""
        zone, moment = ZoneInfo(self.timezone), moment.astimezone(UTC)
        # Just after a skipped hour, its slots may still be ahead.
        start = min(
            (moment - back).astimezone(zone).replace(tzinfo=None) + back
            for back in (timedelta(0), MAX_CLOCK_CHANGE)
        )
        times, ahead = croniter(self.cron, start, second_at_beginning=True), []
        while True:
            wall: datetime = times.get_next(datetime)
            slot = wall.replace(tzinfo=zone, fold=0).astimezone(UTC)
            if slot > moment:
                ahead.append(slot)
                if slot.astimezone(zone).replace(tzinfo=None) == wall:
                    return min(ahead)

    def slots_after(self, moment: datetime) -> Iterator[datetime]:
        while True:
            yield (moment := self.slot_after(moment))

    @property
    def slots_per_year(self) -> float:
        return _slots_per_year(self.cron)


@cache
def _slots_per_year(cron: str) -> float:
    """Days with a slot, times the slots of such a day, since cron gives each of them the same."""
    times = croniter(cron, _YEAR_START, second_at_beginning=True)
    end, days, per_day = _YEAR_START + _YEAR, 0, 0.0
    day = _YEAR_START
    while (first := times.get_next(datetime, day - timedelta(seconds=1))) < end:
        day = first.replace(hour=0, minute=0, second=0) + timedelta(days=1)
        days += 1
        per_day = per_day or _slots_until(cron, first, day)
    return days * per_day


def _slots_until(cron: str, first: datetime, end: datetime) -> float:
    """Past `MAX_COUNTED_SLOTS`, the count is extrapolated."""
    later = croniter(cron, first, second_at_beginning=True).all_next(datetime)
    slots = list(islice(takewhile(end.__gt__, later), MAX_COUNTED_SLOTS))
    if len(slots) < MAX_COUNTED_SLOTS:
        return 1 + len(slots)
    return float(len(slots) * (end - first) / (slots[-1] - first))
