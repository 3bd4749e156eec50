"""The figures behind a finding, as `audit --json` gives them."""

from typing import Any

from driftmap_auditor.drift.examination import Examination, Outcome
from driftmap_auditor.drift.items import moved_items
from driftmap_auditor.drift.looks import Look
from driftmap_auditor.drift.sheet import Series
from driftmap_auditor.suites.intervals import Z95
from driftmap_auditor.suites.watch import Limit


def shift_details(examination: Examination, outcome: Outcome, look: Look) -> dict[str, Any]:
    series, estimate, memory = outcome.series, look.estimate, examination.memory
    rows, runs = series.estimator.rows[series.measure], memory.baselines[series.id]
    shift = look.size if len(rows) > 1 else look.shift[0]

    def figure(values: list[float]) -> float | list[float] | None:
        own = [round(values[row], 3) for row in rows]
        return (own if len(own) > 1 else own[0]) if estimate.complete[rows[0]] else None

    sheet, baseline = examination.sheet, memory.pooled(runs)
    return {
        "label": series.label,
        "unit": series.measure.unit,
        "name": series.measure.name,
        "subject": series.measure.subject,
        "shift": round(shift, 3),
        "interval": _interval(shift, look),
        "before": figure(estimate.before),
        "after": figure(estimate.value),
        "replies": int(outcome.counts[series.cells].sum()),
        "baseline_replies": int(baseline[series.cells].sum()),
        "baseline_runs": list(runs),
        "gaps": _gaps(series, look),
        "items": moved_items(sheet, series, look, baseline, outcome.counts),
    }


def breach_details(outcome: Outcome, look: Look, limit: Limit) -> dict[str, Any]:
    series, bound = outcome.series, limit.bound or 0
    return {
        "name": limit.name,
        "label": series.label,
        "unit": "points" if look.between else series.measure.unit,
        "limit": bound,
        "after": round(bound + look.size, 3),
        "interval": _interval(bound + look.size, look),
        "between": [measure.subject for measure in look.between or ()],
        "replies": int(outcome.counts[series.cells].sum()),
    }


def _interval(centre: float, look: Look) -> list[float]:
    return [round(centre + side * Z95 * look.error, 3) for side in (-1, 1)]


def _gaps(series: Series, look: Look) -> list[dict[str, Any]]:
    """Leaves out a rival that moved along with the measure."""
    estimate, rows = look.estimate, series.estimator.rows
    own, gaps = rows[series.measure][0], []
    for rival, (row, *_) in rows.items():
        if rival.subject in series.measure.rivals and estimate.complete[row]:
            before = estimate.before[own] - estimate.before[row]
            after = estimate.value[own] - estimate.value[row]
            if abs(after - before) > look.size / 2:
                gaps.append(
                    {"with": rival.subject, "before": round(before, 1), "after": round(after, 1)}
                )
    return gaps
