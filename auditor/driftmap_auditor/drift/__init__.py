"""The drift test: baselines, screening and confirmation, limits and causes. See docs/drift.md."""

from driftmap_auditor.drift.baselines import accept_baseline, chosen_scope
from driftmap_auditor.drift.comparison import Comparison
from driftmap_auditor.drift.exports import export_baseline
from driftmap_auditor.drift.history import Point, Watched, measure_history, route_measures
from driftmap_auditor.drift.memory import FULL_BASELINE
from driftmap_auditor.drift.records import Verdict, record, reread

__all__ = [
    "FULL_BASELINE",
    "Comparison",
    "Point",
    "Verdict",
    "Watched",
    "accept_baseline",
    "chosen_scope",
    "export_baseline",
    "measure_history",
    "record",
    "reread",
    "route_measures",
]
