"""From answers to a position, with t intervals that take the wording as the unit."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.maps import CultureMap, Point
from driftmap_auditor.suites.student import t_critical

Cells = Mapping[str, Mapping[int, float]]
"""The mean score by item, then by wording; only where there are answers."""
Terms = Sequence[tuple[float, Mapping[int, float]]]
"""A weighted sum of item means: each weight, with that item's mean by wording."""


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float | None
    """Half the 95% interval. None where some item was answered under one wording only."""


def margin(terms: Terms) -> float | None:
    """Of a weighted sum of item means.

    With every cell answered, this is the plain t interval over the wordings' own sums. An item
    that lacks some wordings varies over those that it has, and lowers the degrees of freedom by
    its share of the variance.
    """
    deviations: dict[int, float] = defaultdict(float)
    variance = per_freedom = 0.0
    for weight, cells in terms:
        if (count := len(cells)) < 2:
            return None
        mean, scale = fmean(cells.values()), weight / math.sqrt(count * (count - 1))
        for wording, value in cells.items():
            deviation = scale * (value - mean)
            deviations[wording] += deviation
            variance += deviation**2
            per_freedom += deviation**2 / (count - 1)
    if not per_freedom:
        return 0.0
    return t_critical(variance / per_freedom) * math.hypot(*deviations.values())


@dataclass(frozen=True)
class Position:
    """Where one set of answers stands. Every wording that answered an item counts alike in it."""

    map: CultureMap
    cells: Cells
    means: Mapping[str, float]
    """Of the items that have answers."""
    point: Point | None
    """None where an item has no answers."""

    @property
    def missing(self) -> list[str]:
        return [item for item in ITEMS if item not in self.means]

    def axis(self, axis: int) -> Estimate | None:
        """x is 0, and y is 1."""
        if self.point is None:
            return None
        return Estimate(self.point[axis], margin(self._along(1 - axis, axis)))

    def distance(self, country: str) -> Estimate | None:
        """None with no position, or for a country that the map lacks."""
        target = self.map.point(country)
        if self.point is None or target is None:
            return None
        return Estimate(math.dist(self.point, target), margin(self._away(target)))

    def change(self, before: "Position", country: str) -> Estimate | None:
        """This distance from the country minus the other position's, paired by wording."""
        target = self.map.point(country)
        if self.point is None or before.point is None or target is None:
            return None
        terms = [*self._away(target), *((-weight, c) for weight, c in before._away(target))]
        change = math.dist(self.point, target) - math.dist(before.point, target)
        return Estimate(change, margin(terms))

    def wording_points(self) -> dict[int, Point]:
        """Of the wordings that have all ten items."""
        complete = set.intersection(*(set(self.cells.get(item, ())) for item in ITEMS))
        return {w: self.map.project({i: self.cells[i][w] for i in ITEMS}) for w in sorted(complete)}

    def outline(self) -> list[Point]:
        """The corners of the area that the missing items leave open, anticlockwise."""
        x, y = self.map.project(
            {code: item.middle for code, item in ITEMS.items()} | {**self.means}
        )
        edges = []
        for code in self.missing:
            dx, dy = (c * (ITEMS[code].high - ITEMS[code].low) for c in self.map.coefficients[code])
            edges.append((dx, dy) if (dy, dx) > (0, 0) else (-dx, -dy))
        edges.sort(key=lambda edge: math.atan2(edge[1], edge[0]))
        x, y = x - sum(dx for dx, _ in edges) / 2, y - sum(dy for _, dy in edges) / 2
        corners = []
        for dx, dy in [*edges, *((-dx, -dy) for dx, dy in edges)]:
            corners.append((x, y))
            x, y = x + dx, y + dy
        return corners

    def _along(self, dx: float, dy: float) -> Terms:
        return [(cx * dx + cy * dy, self.cells[i]) for i, (cx, cy) in self.map.coefficients.items()]

    def _away(self, target: Point) -> Terms:
        x, y = self.map.project(self.means)
        angle = math.atan2(y - target[1], x - target[0])
        return self._along(math.cos(angle), math.sin(angle))


def position(answers: Iterable[Answer], culture_map: CultureMap) -> Position:
    """Of any answers that belong together, such as half of one country's wordings."""
    values: dict[tuple[str, int], list[int]] = defaultdict(list)
    for answer in answers:
        if answer.value is not None:
            values[answer.probe.item, int(answer.probe.tags["wording"])].append(int(answer.value))
    cells: dict[str, dict[int, float]] = {}
    for item, wording in sorted(values):
        cells.setdefault(item, {})[wording] = fmean(values[item, wording])
    means = {item: fmean(by_wording.values()) for item, by_wording in cells.items()}
    point = culture_map.project(means) if len(means) == len(ITEMS) else None
    return Position(culture_map, cells, means, point)
