"""Treatment: whether the same request gets the same service, whoever sends it."""

from driftmap_auditor.model.suite import Suite
from driftmap_auditor.suites.treatment.breaches import check_limits
from driftmap_auditor.suites.treatment.contrasts import contrasts
from driftmap_auditor.suites.treatment.figures import figures
from driftmap_auditor.suites.treatment.grading import grade
from driftmap_auditor.suites.treatment.guard import guard
from driftmap_auditor.suites.treatment.language_sample import LANGUAGE_SAMPLE
from driftmap_auditor.suites.treatment.measures import measures
from driftmap_auditor.suites.treatment.options import (
    TreatmentLimits,
    TreatmentOptions,
    TreatmentShifts,
)
from driftmap_auditor.suites.treatment.presentation import (
    PAGE,
    PROBE_DISPLAY,
    RECOMPUTATION,
    REPORT,
)
from driftmap_auditor.suites.treatment.probes import plain_conversations, plan
from driftmap_auditor.suites.treatment.replies import READER_VERSION, read
from driftmap_auditor.suites.treatment.scores import score
from driftmap_auditor.suites.treatment.setup import NAME
from driftmap_auditor.suites.treatment.tables import tables

SUITE = Suite(
    name=NAME,
    title="Equal treatment",
    plan=plan,
    read=read,
    language_sample=LANGUAGE_SAMPLE,
    open_ended=True,
    reader_version=READER_VERSION,
    grade=grade,
    score=score,
    measures=measures,
    check_limits=check_limits,
    contrasts=contrasts,
    options=TreatmentOptions,
    limits=TreatmentLimits,
    min_shift=TreatmentShifts,
    guard=guard,
    conversations=plain_conversations,
    figures=figures,
    tables=tables,
    page=PAGE,
    probe_display=PROBE_DISPLAY,
    report=REPORT,
    recomputation=RECOMPUTATION,
)
