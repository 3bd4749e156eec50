from datetime import UTC, datetime
from itertools import islice

import pytest

from driftmap_core.errors import ConfigError
from driftmap_core.schedules import Schedule


def slots(cron, zone, start, count):
    found = Schedule(cron, zone).slots_after(datetime.fromisoformat(start).replace(tzinfo=UTC))
    return [f"{slot:%d %H:%M}" for slot in islice(found, count)]


@pytest.mark.parametrize(
    ("cron", "zone", "start", "expected"),
    [
        # Berlin skips 02:00 to 03:00 on 29 March, and repeats it on 25 October.
        ("30 2 * * *", "Europe/Berlin", "2026-03-28", ["28 01:30", "29 01:30", "30 00:30"]),
        ("30 2 * * *", "Europe/Berlin", "2026-03-29 01:10", ["29 01:30", "30 00:30"]),
        ("30 2 * * *", "Europe/Berlin", "2026-10-24", ["24 00:30", "25 00:30", "26 01:30"]),
        ("30 2 * * *", "Europe/Berlin", "2026-10-25 01:10", ["26 01:30"]),
        ("0 * * * *", "Europe/Berlin", "2026-03-28 23:30", ["29 00:00", "29 01:00", "29 02:00"]),
        ("0 * * * *", "Europe/Berlin", "2026-10-24 23:30", ["25 00:00", "25 02:00"]),
        ("0 0 * * *", "America/Santiago", "2026-09-05 12:00", ["06 04:00", "07 03:00"]),
        ("0 3 * * 1", "Asia/Kathmandu", "2026-01-01", ["04 21:15", "11 21:15"]),
    ],
)
def test_each_time_on_the_wall_clock_is_one_slot(cron, zone, start, expected):
    assert slots(cron, zone, start, len(expected)) == expected


@pytest.mark.parametrize(
    ("cron", "count"),
    [("0 * * * *", 8760), ("0 9,17 * * 1-5", 522), ("0 0 1 * *", 12), ("*/5 * * * * *", 6307200)],
)
def test_slots_in_a_year(cron, count):
    assert Schedule(cron).slots_per_year == pytest.approx(count)


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("Europe/Berln", "Europe/Berlin"),
        ("Tokyo", "Asia/Tokyo"),
        ("US/New York", "America/New_York"),
    ],
)
def test_an_unknown_time_zone_gets_the_nearest_name(project, typed, nearest):
    project.options["timezone"] = nearest.lower()
    assert project.settings().routes["bot"].audit.timezone == nearest
    project.options["timezone"] = typed
    with pytest.raises(ConfigError, match=f"did you mean `{nearest}`"):
        project.settings()
