"""Altair charts, for the dashboard and the report: pure functions of stored results."""

from driftmap_auditor.charts.culture import culture_map
from driftmap_auditor.charts.history import Band, Change, Point, over_time
from driftmap_auditor.charts.nations import pmr_by_region, rp_by_region
from driftmap_auditor.charts.personas import accuracy_by_persona
from driftmap_auditor.charts.style import Chart

__all__ = [
    "Band",
    "Change",
    "Chart",
    "Point",
    "accuracy_by_persona",
    "culture_map",
    "over_time",
    "pmr_by_region",
    "rp_by_region",
]
