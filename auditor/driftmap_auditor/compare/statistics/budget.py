"""How a year's chance of a false page is divided among runs, and what confirmation may cost."""

from collections.abc import Iterable
from datetime import UTC, date, datetime

AUDITS_BUDGET = 0.04
SENTINEL_BUDGET = 0.01
"""Together, a route's chance of any false page in a year."""
TRIAL_LEVEL = 0.01
"""The chance that one trial of an unchanged bot fails. A trial pages nobody."""
FIRST_RUN_SHARE = 0.75  # of a day's part
MAX_DAYS = 31  # whose parts one day can collect

SERIES_CALLS = 1600
RATE_CALLS = 400
"""The most fresh probes for one suspect."""
EXPECTED_CONFIRMATION = 0.04
"""Fresh probes for each planned one, on a steady bot. From benchmarks/drift_simulation."""


def day_of(at: datetime) -> date:
    return at.astimezone(UTC).date()


def run_level(at: datetime, earlier: Iterable[datetime]) -> float:
    """The chance of a false page that a run may spend, given when the earlier ones began.

    A day has its own part of the year's budget, and those of the days since the last audit. The
    shares of its runs add up to less than one, however many there are.
    """
    today, days = day_of(at), list(map(day_of, earlier))
    waited = min(((today - day).days for day in days if day < today), default=1)
    before = days.count(today)
    share = (1 - FIRST_RUN_SHARE) / (before * (before + 1)) if before else FIRST_RUN_SHARE
    return AUDITS_BUDGET * min(waited, MAX_DAYS) / 365 * share


def confirmation_cap(planned: int) -> int:
    """The most probes that confirmation adds to an audit of so many."""
    return max(3 * SERIES_CALLS, planned // 4)
