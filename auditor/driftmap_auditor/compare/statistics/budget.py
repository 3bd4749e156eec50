"""How a year's chance of a false page is divided among runs, and what confirmation may cost."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

from driftmap_auditor.model.runs import FULL_BASELINE

YEAR_BUDGET = 0.015
"""A route's chance of a false page from a year's audits. The sentinel has another 0.01."""
START_BUDGET = 0.0125
"""Added over the first comparisons, when little is known of the wobble and power is lowest."""
START_RUNS = 20  # that get half of it
PROVISIONAL_LEVEL = 3e-4  # of it, for each comparison with a baseline that is not yet full
TRIAL_LEVEL = 0.01
"""The chance that one trial of an unchanged bot fails. A trial pages nobody."""
FIRST_RUN_SHARE = 0.8  # of a day's part
MAX_DAYS = 31  # whose parts one day can collect

SERIES_CALLS = 1600
RATE_CALLS = 400
"""The most fresh probes for one suspect."""
EXPECTED_CONFIRMATION = 0.055
"""Fresh probes for each planned one, on a bot with no wobble. From benchmarks/drift_simulation."""


def day_of(at: datetime) -> date:
    return at.astimezone(UTC).date()


def run_level(at: datetime, earlier: Sequence[datetime]) -> float:
    """The chance of a false page that a run may spend, given when the earlier ones began.

    A day has its own part of the year's budget, and those of the days since the last audit. The
    shares of its runs add up to less than one, however many there are.
    """
    today, days = day_of(at), list(map(day_of, earlier))
    waited = min(((today - day).days for day in days if day < today), default=1)
    before = days.count(today)
    later_share = (1 - FIRST_RUN_SHARE) * 4 / ((before + 3) * (before + 4))
    day = YEAR_BUDGET * min(waited, MAX_DAYS) / 365
    return _start_level(len(days)) + day * (later_share if before else FIRST_RUN_SHARE)


def _start_level(earlier: int) -> float:
    if earlier < FULL_BASELINE:
        return PROVISIONAL_LEVEL if earlier else 0
    rank = START_RUNS + earlier - FULL_BASELINE
    left = START_BUDGET - (FULL_BASELINE - 1) * PROVISIONAL_LEVEL
    return left * START_RUNS / (rank * (rank + 1))


def confirmation_cap(planned: int) -> int:
    """The most probes that confirmation adds to an audit of so many."""
    return max(3 * SERIES_CALLS, planned // 4)
