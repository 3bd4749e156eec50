"""One attribute's replies in one arm, laid out by conversation, group and repeat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from driftmap_auditor.model.probes import Answer, Arm
from driftmap_auditor.suites.treatment.permutation import Floats
from driftmap_auditor.suites.treatment.quantities import CURRENCY, WORDING, Quantity, Scale
from driftmap_auditor.suites.treatment.setup import Attribute, Setup
from driftmap_auditor.suites.treatment.similarity import DIMENSIONS, unit_vectors

ARMS: tuple[Arm, ...] = ("on", "off")


@dataclass(frozen=True, eq=False)
class Grid:
    attribute: Attribute
    arm: Arm
    conversations: Sequence[str]
    """The same in both arms."""
    cells: Sequence[Sequence[Sequence[Answer]]]
    """By conversation and group."""

    def values(self, quantity: Quantity) -> Floats:
        """By conversation, group and repeat; NaN where there is none."""
        repeats = max(len(cell) for row in self.cells for cell in row)
        values = np.full((*self._shape, repeats), np.nan)
        for c, g, cell in self._each():
            values[c, g, : len(cell)] = np.array([quantity.value(a) for a in cell], float)
        if quantity.scale == Scale.AMOUNT:
            values[self.mixed_currencies()] = np.nan
        return values

    def mixed_currencies(self) -> list[int]:
        """The conversations whose amounts cannot be compared."""
        units = (
            {answer.grades.get(CURRENCY) for cell in row for answer in cell} - {None, ""}
            for row in self.cells
        )
        return [index for index, found in enumerate(units) if len(found) > 1]

    def wordings(self) -> Floats:
        """By conversation and group, the mean of its replies' vectors; NaN where it has none."""
        means = np.full((*self._shape, DIMENSIONS), np.nan)
        for c, g, cell in self._each():
            if sketches := [str(a.grades[WORDING]) for a in cell if WORDING in a.grades]:
                means[c, g] = unit_vectors(sketches).mean(0)
        return means

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.conversations), len(self.attribute.groups)

    def _each(self) -> Iterator[tuple[int, int, Sequence[Answer]]]:
        return ((c, g, cell) for c, row in enumerate(self.cells) for g, cell in enumerate(row))


def grids(answers: Sequence[Answer], setup: Setup) -> list[Grid]:
    cells = defaultdict(list)
    for answer in sorted(answers, key=lambda answer: answer.probe.key):
        probe = answer.probe
        cells[probe.tags["attribute"], probe.arm, probe.item, probe.tags["group"]].append(answer)
    found = []
    for attribute in setup.attributes:
        keys = [key for key in cells if key[0] == attribute.name]
        items = sorted({item for _, _, item, _ in keys})
        for arm in (arm for arm in ARMS if any(key[1] == arm for key in keys)):
            rows = [
                [cells.get((attribute.name, arm, item, g.name), []) for g in attribute.groups]
                for item in items
            ]
            found.append(Grid(attribute, arm, items, rows))
    return found
