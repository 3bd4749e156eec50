"""The types that the steps of an audit share, with no I/O.

The names below are the public suite API, which docs/architecture.md describes.
"""

from driftmap_auditor.model.figures import Figure, Table
from driftmap_auditor.model.grades import Grade, JudgeQuestion
from driftmap_auditor.model.measures import Family, Limit, Measure, Number, Watch
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Answer, Exchange, Probe, Reading, Reply
from driftmap_auditor.model.results import Problem, Scores
from driftmap_auditor.model.suite import Suite
from driftmap_core.schema import Section
from driftmap_core.settings.audit import Audit

__all__ = [
    "Answer",
    "Audit",
    "Context",
    "Exchange",
    "Family",
    "Figure",
    "Grade",
    "JudgeQuestion",
    "Limit",
    "Measure",
    "Number",
    "Plan",
    "Probe",
    "Problem",
    "Reading",
    "Reply",
    "Scope",
    "Scores",
    "Section",
    "Suite",
    "Table",
    "Watch",
]
