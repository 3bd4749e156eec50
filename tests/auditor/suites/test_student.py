import math

import pytest
from scipy import stats

from driftmap_auditor.suites.student import mean_margin


@pytest.mark.parametrize("level", [0.05, 0.001])
def test_the_margin_of_a_mean_agrees_with_scipy(level):
    values = [1, 4, 2, 8, 5, 7]
    low, high = stats.ttest_1samp(values, 0).confidence_interval(1 - level)
    assert mean_margin(values, level) == pytest.approx((high - low) / 2)


def test_one_value_has_no_interval():
    assert mean_margin([3]) == math.inf
