"""A change in one series alone, soon after its baseline filled.

The window of all days since the baseline owes most of its error to the baseline's few audits. That
error is the same at every look, so looking daily adds little to the chance of a false page, and
the window has one level for all its looks. Windows that begin later have less. This needs peers
that stayed where they were: a wobble that the baseline's days happened not to show would have moved
them too.
"""

import numpy as np
from scipy.special import chdtrc

from driftmap_auditor.compare.statistics.change_point import Windows
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.model.runs import FULL_BASELINE

SUITE_BUDGET = 0.01
"""The most that the levels of a suite's series add up to."""
MAX_LEVEL = 3e-4  # for one series
DECAY = 1.5
"""A window that begins n audited days later has the level over (1 + n) to this power."""
MIN_PEERS = 3
MAX_DAYS = 20  # with an audit, since the baseline
MOVED_LEVEL = 0.1  # the p-value below which the peers' movement lowers the level


def series_level(design: Design) -> float:
    series = sum(len(peers) >= MIN_PEERS for peers in design.peers.values())
    return min(MAX_LEVEL, SUITE_BUDGET / max(series, 1))


def window_levels(windows: Windows, level: float) -> Floats:
    waited = windows.days_before - windows.history.baseline_days
    return np.asarray(level / (1 + waited) ** DECAY)


def applies(windows: Windows) -> bool:
    baseline_days = windows.history.baseline_days
    is_early = baseline_days >= FULL_BASELINE and windows.history.days - baseline_days < MAX_DAYS
    return is_early and windows.peers >= MIN_PEERS


def movement(shifts: Floats, variances: Floats, baseline_days: int) -> Floats:
    """How far a series has moved, in squared standard errors of sampling: the step from the
    baseline's days to the later ones, and the scatter of all days. Those two replace the last axis,
    which is that of the days, today included."""
    later = shifts.shape[-1] - baseline_days
    weights = np.repeat([-1 / baseline_days, 1 / later], [baseline_days, later])
    step = (shifts @ weights) ** 2 / (variances @ weights**2)
    return np.stack([step, shifts.var(-1, ddof=1) / variances.mean(-1)], -1)


def peers_weight(movements: Floats, days: int) -> Floats:
    """The share of the level that is kept, which is 1 where sampling easily explains the peers'
    `movement` over so many days. The last axes are the peer, its axis and the two figures."""
    peers, axes = movements.shape[-3:-1]
    freedom = peers * axes * np.array([1, days - 1])
    p = chdtrc(freedom, movements.mean((-3, -2)) * freedom).min(-1)
    return np.asarray(np.clip(p / MOVED_LEVEL, 1e-9, 1) ** 2)
