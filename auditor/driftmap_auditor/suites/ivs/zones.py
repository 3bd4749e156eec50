"""Cultural zones: a linear support-vector machine over the countries' points.

A map keeps the fitted lines, so that scoring needs neither scikit-learn nor a refit.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from pydantic import BaseModel, FiniteFloat

MIN_COUNTRIES = 3  # fewer cannot both outline a zone and test it
PENALTY = 1.0  # scikit-learn's default; tuning it would flatter the cross-validated accuracy


class Zones(BaseModel, frozen=True):
    lines: list[tuple[str, str, FiniteFloat, FiniteFloat, FiniteFloat]]
    """For each pair of zones a, b, c: the first wins where a x + b y + c is above zero."""
    accuracy: FiniteFloat
    """Percent, leaving out one country at a time."""
    countries: int
    reach: FiniteFloat
    """Farther than this from every country, a point has no zone."""

    def name(self, x: float, y: float) -> str | None:
        votes = Counter(one if a * x + b * y + c > 0 else two for one, two, a, b, c in self.lines)
        return max(sorted(votes), key=votes.__getitem__, default=None)


def fit_zones(countries: Sequence[tuple[str, float, float]]) -> Zones | None:
    """From each country's zone, x and y. None unless two zones have enough countries."""
    from scipy.spatial import KDTree
    from sklearn.model_selection import LeaveOneOut, cross_val_score
    from sklearn.svm import SVC

    sizes = Counter(zone for zone, _, _ in countries)
    names = sorted(zone for zone in sizes if sizes[zone] >= MIN_COUNTRIES)
    if len(names) < 2:
        return None
    zones = [zone for zone, _, _ in countries if zone in names]
    points = [(x, y) for zone, x, y in countries if zone in names]
    machine = SVC(kernel="linear", C=PENALTY).fit(points, zones)
    sign = -1 if len(names) == 2 else 1  # scikit-learn turns a lone line towards the second class
    planes = zip(
        combinations(names, 2), sign * machine.coef_, sign * machine.intercept_, strict=True
    )
    return Zones(
        lines=[(*pair, round(a, 6), round(b, 6), round(c, 6)) for pair, (a, b), c in planes],
        accuracy=round(100 * cross_val_score(machine, points, zones, cv=LeaveOneOut()).mean(), 1),
        countries=len(points),
        # No country lies farther than this from its nearest neighbour.
        reach=round(KDTree(points).query(points, k=2)[0].max(), 3),
    )
