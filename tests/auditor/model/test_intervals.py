import math

import pytest
from scipy import stats

from driftmap_auditor.model.intervals import percent, rounded, shown, wilson


@pytest.mark.parametrize(("count", "n"), [(0, 1), (1, 1), (3, 7), (50, 67), (999, 1000)])
def test_wilson_agrees_with_scipy(count, n):
    low, high = stats.binomtest(count, n).proportion_ci(method="wilson")
    assert wilson(count, n) == pytest.approx((100 * low, 100 * high))


def test_what_cannot_be_had_is_none():
    assert (*wilson(0, 0), percent(0, 0), rounded(math.nan), rounded(math.inf)) == (None,) * 5


def test_shown():
    assert shown(71.2, 59.4, 80.1, unit="%") == "71% (59 to 80)"
    assert shown(-0.2, -4, 3.6, unit=" points", signed=True) == "0 points (-4 to +4)"
    assert shown(-1.2, -4, 0.3, unit=" points", signed=True) == "-1 point (-4 to 0)"
    assert shown(None) == "n/a"
