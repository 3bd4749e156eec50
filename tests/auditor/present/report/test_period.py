from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.present.report.period import Period, find_gaps
from driftmap_core.errors import ConfigError
from driftmap_core.schedules import Schedule
from tests.support.record import START

DAILY = Schedule("0 3 * * *")


def gaps(end, schedule=DAILY, **measured):
    times = {suite: [START + timedelta(days=d) for d in days] for suite, days in measured.items()}
    return [
        ((gap.start - START).days, (gap.end - START).days, gap.suites)
        for gap in find_gaps(times, START, START + timedelta(days=end), schedule)
    ]


def test_a_late_audit_is_no_gap_but_a_missed_one_is():
    assert gaps(3, ivs=[0, 1.9, 2, 3]) == []
    assert gaps(3, ivs=[0, 2, 3]) == [(0, 2, ["ivs"])]


def test_suites_share_a_gap_and_one_may_have_its_own():
    found = gaps(6, ivs=[0, 3, 4, 5, 6], norms=[0, 3], nations=[])
    assert found == [(0, 3, ["ivs", "norms"]), (0, 6, ["nations"]), (3, 6, ["norms"])]


def test_without_a_schedule_a_week_is_allowed():
    assert gaps(20, None, ivs=[0, 7.5]) == [(7, 20, ["ivs"])]


@given(st.sets(st.integers(1, 29)))
def test_gaps_hold_exactly_the_missed_days(days):
    found = gaps(30, ivs=[0, *days, 30])
    assert {day for a, b, _ in found for day in range(a + 1, b)} == set(range(1, 30)) - days


@pytest.mark.parametrize("ends", [(date(2025, 2, 1), date(2025, 1, 1)), (date.min, None)])
def test_an_impossible_period_is_refused(ends):
    with pytest.raises(ConfigError, match="period"):
        Period(*ends)
