"""The Altair charts from which the suites, the dashboard and the report build their own."""

from driftmap_auditor.charts.history import Band, Change, Point, over_time
from driftmap_auditor.charts.style import Chart

__all__ = [
    "Band",
    "Change",
    "Chart",
    "Point",
    "over_time",
]
