"""The types that the steps of an audit share, with no I/O.

The names below are the public suite API, which docs/guide-suite.md describes.
"""

from driftmap_auditor.model.contrasts import Contrast, Size
from driftmap_auditor.model.figures import Figure, Linked, Row, Table
from driftmap_auditor.model.filters import Facet, ProbeDisplay, ProbeFilter
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.grades import Grade, JudgeQuestion
from driftmap_auditor.model.lazy import lazy
from driftmap_auditor.model.limits import LimitState, LimitTest
from driftmap_auditor.model.measures import Family, Limit, Measure, Number, Watch
from driftmap_auditor.model.pages import Cell, Page, PageWriter
from driftmap_auditor.model.pairs import PairSide, ReplyPair
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Answer, Exchange, Probe, Reading, Reply
from driftmap_auditor.model.recomputation import Recomputation, Recomputed
from driftmap_auditor.model.reports import Picture, ReportSection, Trend
from driftmap_auditor.model.results import Problem, Scores
from driftmap_auditor.model.suite import Suite
from driftmap_core.schema import Section
from driftmap_core.settings.audit import Audit

__all__ = [
    "Answer",
    "Audit",
    "Cell",
    "Context",
    "Contrast",
    "Exchange",
    "Facet",
    "Family",
    "Figure",
    "Finding",
    "Grade",
    "JudgeQuestion",
    "Limit",
    "LimitState",
    "LimitTest",
    "Linked",
    "Measure",
    "Number",
    "Page",
    "PageWriter",
    "PairSide",
    "Picture",
    "Plan",
    "Probe",
    "ProbeDisplay",
    "ProbeFilter",
    "Problem",
    "Reading",
    "Recomputation",
    "Recomputed",
    "Reply",
    "ReplyPair",
    "ReportSection",
    "Row",
    "Scope",
    "Scores",
    "Section",
    "Size",
    "Suite",
    "Table",
    "Trend",
    "Watch",
    "lazy",
]
