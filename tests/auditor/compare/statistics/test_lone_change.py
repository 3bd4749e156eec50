import numpy as np
import pytest

from driftmap_auditor.compare.statistics.lone_change import movement, peers_weight

PEERS, DAYS, BASELINE_DAYS = 20, 10, 4


def weights(true_shifts):
    """For 500 routes, whose peers have one axis and a sampling variance of 1."""
    shifts = true_shifts + np.random.default_rng(0).normal(size=(500, PEERS, 1, DAYS))
    return peers_weight(movement(shifts, np.ones(shifts.shape), BASELINE_DAYS), DAYS)


def test_steady_peers_nearly_always_keep_the_whole_level():
    assert np.mean(weights(0) == 1) == pytest.approx(0.82, abs=0.06)


def test_peers_that_stepped_lower_it_whichever_way_they_went():
    ways = np.resize([1.2, -1.2], (PEERS, 1, 1))
    assert weights(ways * (np.arange(DAYS) >= BASELINE_DAYS)).mean() < 0.02


def test_peers_that_wobble_lower_it_though_their_mean_stayed():
    assert weights(np.resize([1.0, -1.0], DAYS)).mean() < 0.02
