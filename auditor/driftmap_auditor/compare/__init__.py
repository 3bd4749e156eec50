"""The drift test: baselines, screening and confirmation, limits and causes. See docs/drift.md."""

from driftmap_auditor.compare.baselines.files import export_baseline
from driftmap_auditor.compare.baselines.history import (
    Point,
    WatchedMeasure,
    measure_history,
    route_measures,
)
from driftmap_auditor.compare.comparison import Comparison
from driftmap_auditor.compare.records import ComparisonResult, record, reread
from driftmap_auditor.compare.statistics.budget import EXPECTED_CONFIRMATION, confirmation_cap
from driftmap_auditor.model.runs import FULL_BASELINE

__all__ = [
    "EXPECTED_CONFIRMATION",
    "FULL_BASELINE",
    "Comparison",
    "ComparisonResult",
    "Point",
    "WatchedMeasure",
    "confirmation_cap",
    "export_baseline",
    "measure_history",
    "record",
    "reread",
    "route_measures",
]
