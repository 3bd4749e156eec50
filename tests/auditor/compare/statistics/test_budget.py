from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.compare.statistics.budget import run_level

START = datetime(2026, 1, 1, tzinfo=UTC)


def spent(hours):
    times = [START + timedelta(hours=hour) for hour in sorted(hours)]
    return sum(run_level(at, times[:n]) for n, at in enumerate(times))


@pytest.mark.parametrize("hours_apart", [4, 24, 24 * 7])
def test_every_schedule_spends_most_of_the_same_yearly_budget(hours_apart):
    assert 0.02 < spent(range(0, 365 * 24, hours_apart)) <= 0.0275


def test_a_monthly_schedule_stays_within_it():
    assert 0.0125 < spent(range(0, 365 * 24, 24 * 30)) <= 0.0275


@given(st.lists(st.floats(0, 365 * 24 - 1), max_size=60))
def test_audits_that_something_sets_off_stay_within_it(triggered):
    assert spent([*range(0, 365 * 24, 24 * 7), *triggered]) <= 0.0275
