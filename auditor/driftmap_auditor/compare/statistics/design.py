"""The cells, classes of reply and series that the drift test derives from a suite's plan."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.compare.statistics.estimates import NUMBER_COLUMNS, Counts, Estimator
from driftmap_auditor.compare.statistics.rates import rate_families
from driftmap_auditor.compare.statistics.stored_counts import MAX_CLASSES, StoredCounts, class_marks
from driftmap_auditor.model.measures import UNANSWERED, Limit, Measure
from driftmap_auditor.model.plans import Plan
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.store.runs import cell_hash, short_digest
from driftmap_auditor.suites import get_suite
from driftmap_core.errors import ConfigError
from driftmap_core.settings.audit import Audit

ROUNDS = 3
"""The planned probes, and two rounds of confirmation."""
Extra = NDArray[np.int64]
"""Fresh probes, by cell."""


@dataclass(frozen=True, eq=False)
class Series:
    """A measure or a limit under fixed conditions. Its id changes with any of them."""

    id: str
    estimator: Estimator
    measures: Sequence[Measure]
    limit: Limit | None
    cells: NDArray[np.intp]
    is_rate: bool
    min_size: float
    """The smallest shift that counts as drift; 0 for a limit."""

    @property
    def measure(self) -> Measure:
        return self.measures[0]

    @property
    def label(self) -> str:
        return (self.limit or self.measure).label


class Design:
    """The cells of one suite's plan, and the series that are tested on them."""

    def __init__(self, name: str, plan: Plan, profile: str, audit: Audit) -> None:
        self.name, self.suite, self.context = name, get_suite(name), plan.context
        probes = [*plan.waiting, *plan.probes]
        self.watch = self.suite.measures(probes, plan.context, audit)
        self.classes = [*self.watch.classes, *UNANSWERED]
        if len(self.classes) > MAX_CLASSES:
            raise ConfigError(f"the suite `{name}` has over {MAX_CLASSES:,} classes of reply")
        self.numbers = {f.number.name: f.number for f in self.watch.families if f.number}
        self._width = len(self.classes) + NUMBER_COLUMNS * len(self.numbers)
        self._min_points = audit.min_shift.points
        last = {probe.cell: probe for probe in sorted(probes, key=lambda p: p.repeat)}
        self.cells = [last[cell] for cell in sorted(last)]
        asked = {probe.cell for probe in plan.probes}
        self.repeats = np.array([(p.repeat + 1) * (p.cell in asked) for p in self.cells])
        """0 for a cell that waits for another audit."""
        self.keys = list(map(cell_hash, self.cells))
        self.conditions = short_digest(profile, *self.keys)
        self._row = {probe.cell: row for row, probe in enumerate(self.cells)}
        self._column = {name: column for column, name in enumerate(self.classes)}
        self._profile = profile
        rates = rate_families(self.suite, self.watch, self.cells, audit.limits)
        self.series = [
            series
            for families, is_rate in ((self.watch.families, False), (rates, True))
            for family in families
            for series in self._series(
                Estimator(family, self.cells, self.classes, list(self.numbers)), is_rate
            )
        ]
        self.asked = [series for series in self.series if self.repeats[series.cells].any()]
        kinds = defaultdict(list)
        for series in self.asked:
            if not series.limit:
                kinds[series.estimator, series.measure.name].append(series)
        self.peers = {s: [p for p in kind if p is not s] for kind in kinds.values() for s in kind}
        """For each measure, the others of its name."""

    def _series(self, estimator: Estimator, is_rate: bool) -> Iterator[Series]:
        family = estimator.family
        subjects: list[tuple[Sequence[Measure], Limit | None]]
        subjects = [([measure], None) for measure in family.measures if measure.watched]
        for measures, limit in [*subjects, *((limit.measures, limit) for limit in family.limits)]:
            cells, first = estimator.cells[estimator.cells_of(measures)], measures[0]
            if limit:
                words = ["limit", limit.name, limit.subject]
            else:
                words = [first.name, first.arm, first.country or first.subject]
            conditions = short_digest(self._profile, *(self.keys[cell] for cell in cells))
            name = "/".join(filter(None, [self.name, *words, conditions]))
            if len(cells):
                min_shift = self._min_points if first.min_shift is None else first.min_shift
                yield Series(
                    name, estimator, measures, limit, cells, is_rate, 0 if limit else min_shift
                )

    def column(self, answer: Answer) -> int:
        answered = answer.outcome == "answered"
        return self._column[self.watch.classify(answer) if answered else answer.outcome]

    def replies(self, counts: Counts) -> int:
        return int(counts[:, : len(self.classes)].sum())

    def count(self, answers: Iterable[Answer]) -> Counts:
        """The `Counts` of each round. An error is no reply, and cells outside the plan, on which a
        suite confirms its own limits, are left out."""
        counts = np.zeros((ROUNDS, len(self.cells), self._width))
        for answer in answers:
            probe = answer.probe
            if probe.suite == self.name and answer.outcome != "error" and probe.cell in self._row:
                row, round_ = self._row[probe.cell], self.round_of(probe)
                counts[round_, row, self.column(answer)] += 1
                for name, number in self.numbers.items():
                    if (value := number.value(answer)) is not None and math.isfinite(value):
                        counts[round_, row, self._number_columns(name)] += 1, value, value**2
        return counts

    def round_of(self, probe: Probe) -> int:
        """0 for a planned probe; else its round of confirmation."""
        repeats = int(self.repeats[self._row[probe.cell]])
        return 1 + (probe.repeat >= 2 * repeats) if probe.confirming else 0

    def fresh(self, round_: int, extra: Extra) -> list[Probe]:
        """Confirming probes. Each round has its own range of `repeat`, so `count` can tell it."""
        return [
            replace(self.cells[row], repeat=int(round_ * self.repeats[row]) + i, confirming=True)
            for row in np.flatnonzero(extra)
            for i in range(extra[row])
        ]

    def write(self, counts: Counts) -> StoredCounts:
        marks = class_marks(len(self.classes))
        rows = counts[:, : len(self.classes)].astype(int).tolist()
        words = ("".join(map(str.__mul__, marks, row)) for row in rows)
        numbers = {name: counts[:, self._number_columns(name)].tolist() for name in self.numbers}
        return StoredCounts(self.keys, self.classes, " ".join(words), numbers or None)

    def read(self, stored: StoredCounts) -> Counts:
        """The stored counts for the cells that this design has; other cells are ignored."""
        counts = np.zeros((len(self.cells), self._width))
        places = {key: place for place, key in enumerate(stored.cells)}
        own = np.array([places.get(key, -1) for key in self.keys])
        rows, table = np.flatnonzero(own >= 0), stored.by_class()
        for place, name in enumerate(stored.classes):
            if name in self._column:
                counts[rows, self._column[name]] = table[own[rows], place]
        for name, sums in (stored.numbers or {}).items():
            if name in self.numbers:
                counts[rows, self._number_columns(name)] = np.array(sums)[own[rows]]
        return counts

    def _number_columns(self, name: str) -> slice:
        start = len(self.classes) + NUMBER_COLUMNS * list(self.numbers).index(name)
        return slice(start, start + NUMBER_COLUMNS)
