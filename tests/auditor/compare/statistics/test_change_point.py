import numpy as np
import pytest
from scipy.stats import norm

from driftmap_auditor.compare.statistics.change_point import History, Peers, windows

ALONE = Peers(0, 0, np.array(0.0), np.array(0.0))
SAMPLING = 0.04


def learnt(shifts, **options):
    variance = np.full(np.shape(shifts), SAMPLING)
    return windows(History(shifts, variance, shifts, variance, 4), ALONE, **options)


def steady(wobble, *size):
    return np.random.default_rng(0).normal(0, np.hypot(wobble, SAMPLING**0.5), size)


def evidence(shifts, today, **options):
    return learnt(shifts, **options).evidence(np.array(today), np.array(SAMPLING), axes=1)


@pytest.mark.parametrize("wobble", [0, 0.5, 1, 2.6])
def test_the_wobble_is_learnt(wobble):
    assert np.median(learnt(steady(wobble, 50, 100)).wobble) == wobble


def test_the_same_shift_counts_for_less_where_the_bot_wobbles_or_little_is_known():
    assert evidence(steady(0, 100), 2).p < 1e-8
    assert evidence(steady(0, 4), 2).p > 1e-5
    assert evidence(steady(0.8, 100), 2).p > 1e-2


def test_with_no_wobble_and_many_days_it_is_the_normal_test():
    p = evidence(np.zeros(3000), 1.0, today_only=True).p
    assert p == pytest.approx(2 * norm.sf(5), rel=0.05)


def test_a_shift_near_the_wobble_counts_once_it_lasts():
    days = steady(0.6, 110) + 2 * (np.arange(110) > 100)
    assert evidence(days[:101], 2).p > 1e-3
    lasting = evidence(days, 2)
    assert (lasting.p < 1e-5, lasting.days) == (True, 10)
    assert evidence(days, 0).p == 1  # the bot is back
    assert evidence(days, 2, today_only=True).p > 1e-3


def test_slow_drift_adds_up():
    days = steady(0.2, 150) + np.linspace(0, 1.5, 150)
    assert evidence(days, 1.5).p < 1e-8
