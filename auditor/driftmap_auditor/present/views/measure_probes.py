"""The probes behind one measure or limit of the drift test, and what each adds to it."""

from collections.abc import Sequence
from typing import Any

from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.model.measures import Terms
from driftmap_auditor.model.probes import Answer

RECIPE = (
    "To recompute the figure from the download, average `term_1` within each `cell`, then over the "
    "cells of each `measure_group`, and add the groups up. Divide by the same sum of `divisor`, or "
    "add `origin_1`, where there is one. A position has a second axis, `term_2`."
)


class MeasureProbes:
    def __init__(self, design: Design, series: Series) -> None:
        self._design, self._series = design, series
        self._cells = {design.cells[row].cell for row in series.cells}
        self.label = series.label

    def includes(self, answer: Answer, rounds: int) -> bool:
        """`rounds` is the last round of confirmation that counts."""
        probe = answer.probe
        replied = answer.outcome != "error" and probe.cell in self._cells
        return replied and self._design.round_of(probe) <= rounds

    def counts(self, answer: Answer) -> bool:
        """Whether the measure has a score for this reply."""
        return self._scores(answer) is not None

    def columns(self, answer: Answer) -> dict[str, Any]:
        """None for a reply that the measure leaves out. A limit on a gap has columns for each of
        its subjects."""
        series, scores = self._series, self._scores(answer)
        group = series.estimator.family.group(answer.probe)
        if scores is None or group is None:
            return {}

        def weighted(terms: Terms) -> float:
            return sum(terms.get((group, place), 0) * each for place, each in enumerate(scores))

        columns: dict[str, Any] = {"measure_group": group}
        for measure in series.measures:
            suffix = f":{measure.subject}" * (len(series.measures) > 1)
            for axis, terms in enumerate(measure.axes):
                columns[f"term_{axis + 1}{suffix}"] = weighted(terms)
                if measure.origin[axis]:
                    columns[f"origin_{axis + 1}{suffix}"] = measure.origin[axis]
            if measure.over:
                columns[f"divisor{suffix}"] = weighted(measure.over)
        target = (series.limit and series.limit.target) or ()
        return columns | {f"target_{axis}": value for axis, value in enumerate(target, 1)}

    def _scores(self, answer: Answer) -> Sequence[float] | None:
        family = self._series.estimator.family
        if family.number:
            value = family.number.value(answer)
            return None if value is None else [value]
        return family.scores.get(self._design.classes[self._design.column(answer)])


def find_measure(design: Design, series_id: str) -> MeasureProbes | None:
    """An id ends in a digest of its cells, which differs where some waited for another audit."""
    name = series_id.rpartition("/")[0]
    series = next((each for each in design.series if each.id.rpartition("/")[0] == name), None)
    return MeasureProbes(design, series) if series else None
