"""A suite's plan as the drift test sees it: cells, classes of reply, and series."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_letters

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.compare.statistics.estimates import Counts, Estimator
from driftmap_auditor.compare.statistics.rates import rate_families
from driftmap_auditor.model.measures import UNANSWERED, Limit, Measure
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.model.suite import Plan
from driftmap_auditor.suites import get_suite
from driftmap_core.settings.audit import Limits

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

    @property
    def measure(self) -> Measure:
        return self.measures[0]

    @property
    def label(self) -> str:
        return (self.limit or self.measure).label


@dataclass(frozen=True)
class StoredCounts:
    """Counts as they are stored: a letter for each reply's class, and a space between cells."""

    cells: Sequence[str]
    classes: Sequence[str]
    marks: str


class Design:
    def __init__(self, name: str, plan: Plan, profile: str, limits: Limits) -> None:
        self.name, self.suite, self.context = name, get_suite(name), plan.context
        self.watch = self.suite.measures(plan.probes, plan.context, limits)
        self.classes = [*self.watch.classes, *UNANSWERED]
        last = {probe.cell: probe for probe in sorted(plan.probes, key=lambda p: p.repeat)}
        self.cells = [last[cell] for cell in sorted(last)]
        self.repeats = np.array([probe.repeat + 1 for probe in self.cells])
        self.keys = [_digest(p.cell, p.system, p.user, p.prefill) for p in self.cells]
        self._row = {probe.cell: row for row, probe in enumerate(self.cells)}
        self._column = {name: column for column, name in enumerate(self.classes)}
        self._profile = profile
        rates = rate_families(self.suite.title, self.watch, self.cells, limits)
        self.series = [
            series
            for families, is_rate in ((self.watch.families, False), (rates, True))
            for family in families
            for series in self._series(Estimator(family, self.cells, self.classes), is_rate)
        ]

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
            conditions = _digest(self._profile, *(self.keys[cell] for cell in cells))
            name = "/".join(filter(None, [self.name, *words, conditions]))
            if len(cells):
                yield Series(name, estimator, measures, limit, cells, is_rate)

    def column(self, answer: Answer) -> int:
        answered = answer.outcome == "answered"
        return self._column[self.watch.classify(answer) if answered else answer.outcome]

    def count(self, answers: Iterable[Answer]) -> Counts:
        """By round, cell and class. An error is no reply."""
        counts = np.zeros((ROUNDS, len(self.cells), len(self.classes)))
        for answer in answers:
            probe = answer.probe
            if probe.suite == self.name and answer.outcome != "error":
                row = self._row[probe.cell]
                round_ = 1 + (probe.repeat >= 2 * self.repeats[row]) if probe.confirming else 0
                counts[round_, row, self.column(answer)] += 1
        return counts

    def fresh(self, round_: int, extra: Extra) -> list[Probe]:
        """Each round has its own range of `repeat`, by which `count` knows it after a crash."""
        return [
            replace(self.cells[row], repeat=int(round_ * self.repeats[row]) + i, confirming=True)
            for row in np.flatnonzero(extra)
            for i in range(extra[row])
        ]

    def write(self, counts: Counts) -> StoredCounts:
        rows = counts.astype(int).tolist()
        words = ("".join(map(str.__mul__, ascii_letters, row)) for row in rows)
        return StoredCounts(self.keys, self.classes, " ".join(words))

    def read(self, stored: StoredCounts) -> Counts:
        """Whatever of another plan's replies belongs to this one's cells."""
        counts = np.zeros((len(self.cells), len(self.classes)))
        words = dict(zip(stored.cells, stored.marks.split(" "), strict=True))
        columns = dict(zip(ascii_letters, map(self._column.get, stored.classes), strict=False))
        for row, key in enumerate(self.keys):
            for letter in words.get(key, ""):
                if (column := columns[letter]) is not None:
                    counts[row, column] += 1
        return counts


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]
