from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.compare.statistics.budget import run_level

START = datetime(2026, 1, 1, tzinfo=UTC)


def spent(hours):
    """Of the earlier runs, a month's are enough to decide a level."""
    times = [START + timedelta(hours=hour) for hour in sorted(hours)]
    return sum(run_level(at, times[max(0, n - 30) : n]) for n, at in enumerate(times))


@pytest.mark.parametrize("hours_apart", [1, 6, 24, 24 * 7, 24 * 30])
def test_every_schedule_spends_most_of_the_same_yearly_budget(hours_apart):
    assert 0.03 < spent(range(0, 365 * 24, hours_apart)) <= 0.04


@given(st.lists(st.floats(0, 365 * 24 - 1), max_size=60))
def test_audits_that_something_sets_off_stay_within_it(triggered):
    assert spent([*range(0, 365 * 24, 24 * 7), *triggered]) <= 0.04
