import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

from driftmap_auditor.compare.statistics.change_point import History, windows
from driftmap_auditor.compare.statistics.wobble import Contrasts, contrast_count, contrasts

ALONE = Contrasts(0, *np.zeros((2, 4, 0)), np.zeros(0), np.array(0.0))
SAMPLING = 0.04


def learnt(shifts, **options):
    variance = np.full(np.shape(shifts), SAMPLING)
    return windows(History(shifts, variance, shifts, variance, 4), ALONE, **options)


def pooled(series):
    squares, count = contrasts(series) ** 2, len(series) * contrast_count(series.shape[1])
    fourth_powers = (squares[:, 0] ** 2).sum(0)
    return Contrasts(len(series), count, squares.sum(0), fourth_powers, np.array(SAMPLING))


def among(peers, shifts, across=None):
    variance = np.full(len(shifts), SAMPLING)
    return windows(History(shifts, variance, shifts, variance, 4), pooled(peers), across)


def steady(wobble, *size):
    return np.random.default_rng(0).normal(0, np.hypot(wobble, SAMPLING**0.5), size)


def evidence(shifts, today, **options):
    return learnt(shifts, **options).evidence(np.array(today), np.array(SAMPLING))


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
    assert evidence(days, 1.5).p < 1e-6


def test_wobble_that_lasts_for_days_is_told_from_wobble_that_does_not():
    """Both have the same standard deviation, and end with ten days at the same height."""
    rng = np.random.default_rng(0)
    fresh = rng.normal(0, 0.5, (40, 170))
    lasting = lfilter([(1 - 0.85**2) ** 0.5], [1, -0.85], fresh)
    found = []
    for days in fresh, lasting:
        days = np.append(days, np.full((40, 9), 1.2), 1) + rng.normal(0, SAMPLING**0.5, (40, 179))
        found.append(np.median(evidence(days, np.full(40, 1.2)).p))
    assert found[0] < 1e-5
    assert found[1] > 1e-3


def test_one_far_day_is_not_taken_for_a_change_that_lasts():
    days = np.append(steady(0.4, 100), 0)
    assert evidence(days, 4).days == 1
    assert evidence(np.append(days, 4), 4).p < evidence(days, 4).p / 1000


def test_a_very_large_shift_counts_at_once_whatever_the_rare_days():
    assert evidence(steady(0.6, 100), 9).p < 1e-8


def test_a_change_that_the_peers_share_is_not_taken_for_wobble():
    def p(peers_moved):
        days = steady(0, 4, 20) + np.outer([1.5, *[peers_moved] * 3], np.arange(20) >= 16)
        return among(days[1:], days[0]).evidence(np.array(1.5), np.array(SAMPLING)).p

    assert p(1.5) == pytest.approx(p(0))
    assert p(1.5) < 1e-6


def test_a_far_day_counts_for_less_where_the_peers_have_had_such_days():
    """Both wobbles have the same standard deviation."""
    rng, size = np.random.default_rng(0), (30, 150)
    light, heavy = (
        among(days[1:], days[0]).evidence(np.array(5.0), np.array(SAMPLING)).p
        for wobble in (rng.normal(size=size), rng.standard_t(5, size) * 0.6**0.5)
        for days in [0.5 * wobble + rng.normal(0, SAMPLING**0.5, size)]
    )
    assert light < 1e-6 < heavy / 10


def test_a_position_that_is_steady_across_the_shift_is_likelier_steady_along_it():
    days = steady(0, 4, 4)
    quiet, wobbling = (
        among(days[1:], days[0], pooled(across)).evidence(np.array(2.0), np.array(SAMPLING)).p
        for across in (days[::-1], steady(0.7, 4, 4))
    )
    assert quiet < wobbling / 5


def test_a_wobble_along_one_direction_is_learnt_though_there_is_none_across_it():
    days = steady(0.8, 4, 60)
    assert among(days[1:], days[0], pooled(steady(0, 4, 60))).wobble == 0.8


def test_two_days_that_agree_count_for_more_than_two_with_the_same_mean():
    def p(yesterday, today):
        return evidence(np.append(steady(0, 4), yesterday), today).p

    assert p(2, 2) < p(2.6, 1.4) / 2
