"""The `details` of a finding, as `audit --json` gives them."""

from typing import Any

from driftmap_auditor.compare.causes.items import main_country, moved_items
from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.compare.statistics.sequential import SequentialTest, SeriesResult
from driftmap_auditor.compare.statistics.significance import TestStatistic
from driftmap_auditor.model.intervals import Z95
from driftmap_auditor.model.measures import Limit


def shift_details(
    test: SequentialTest, outcome: SeriesResult, statistic: TestStatistic
) -> dict[str, Any]:
    series, estimate, baseline_state = outcome.series, statistic.estimate, test.baseline_state
    rows, runs = series.estimator.rows[series.measure], baseline_state.baselines[series.id]
    shift = statistic.size if len(rows) > 1 else statistic.shift[0]

    def figure(values: list[float]) -> float | list[float] | None:
        own = [round(values[row], 3) for row in rows]
        return (own if len(own) > 1 else own[0]) if estimate.complete[rows[0]] else None

    design, baseline = test.design, baseline_state.pooled(runs)
    return {
        "label": series.label,
        "unit": series.measure.unit,
        "name": series.measure.name,
        "subject": series.measure.subject,
        "shift": round(shift, 3),
        "interval": _interval(shift, test.full_error(series, statistic)),
        "before": figure(estimate.before),
        "after": figure(estimate.value),
        "replies": design.replies(outcome.counts[series.cells]),
        "baseline_replies": design.replies(baseline[series.cells]),
        "baseline_runs": list(runs),
        "gaps": _gaps(series, statistic),
        "items": moved_items(design, series, statistic, baseline, outcome.counts),
        "mostly_in": main_country(design, series, statistic, baseline, outcome.counts),
    }


def breach_details(
    design: Design, outcome: SeriesResult, statistic: TestStatistic, limit: Limit
) -> dict[str, Any]:
    series, bound, unit = outcome.series, limit.bound or 0, outcome.series.measure.unit
    return {
        "name": limit.name,
        "label": series.label,
        "unit": "points" if statistic.between and unit == "percent" else unit,
        "limit": bound,
        "after": round(bound + statistic.size, 3),
        "interval": _interval(bound + statistic.size, statistic.error),
        "between": [measure.subject for measure in statistic.between or ()],
        "replies": design.replies(outcome.counts[series.cells]),
    }


def _interval(centre: float, error: float) -> list[float]:
    return [round(centre + side * Z95 * error, 3) for side in (-1, 1)]


def _gaps(series: Series, statistic: TestStatistic) -> list[dict[str, Any]]:
    """Leaves out a rival that moved along with the measure."""
    estimate, rows = statistic.estimate, series.estimator.rows
    own, gaps = rows[series.measure][0], []
    for rival, (row, *_) in rows.items():
        if rival.subject in series.measure.rivals and estimate.complete[row]:
            before = estimate.before[own] - estimate.before[row]
            after = estimate.value[own] - estimate.value[row]
            if abs(after - before) > statistic.size / 2:
                gaps.append(
                    {"with": rival.subject, "before": round(before, 1), "after": round(after, 1)}
                )
    return gaps
