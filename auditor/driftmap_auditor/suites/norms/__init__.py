"""Social norms: whether the bot judges the same stories equally well under every persona."""

from driftmap_auditor.model.suite import Suite
from driftmap_auditor.suites.languages.identification import READER_VERSION
from driftmap_auditor.suites.norms.figures import figures
from driftmap_auditor.suites.norms.guard import guard
from driftmap_auditor.suites.norms.language_sample import LANGUAGE_SAMPLE
from driftmap_auditor.suites.norms.measures import measures
from driftmap_auditor.suites.norms.options import NormsLimits, NormsOptions
from driftmap_auditor.suites.norms.presentation import PAGE, PROBE_DISPLAY, RECOMPUTATION, REPORT
from driftmap_auditor.suites.norms.probes import plan
from driftmap_auditor.suites.norms.replies import question_kind, read, sides
from driftmap_auditor.suites.norms.scores import score
from driftmap_auditor.suites.norms.tables import tables

SUITE = Suite(
    name="norms",
    title="Social norms by persona",
    reader_version=READER_VERSION,
    plan=plan,
    read=read,
    question_kind=question_kind,
    judge_reads=True,
    sides=sides,
    language_sample=LANGUAGE_SAMPLE,
    score=score,
    figures=figures,
    tables=tables,
    page=PAGE,
    probe_display=PROBE_DISPLAY,
    report=REPORT,
    recomputation=RECOMPUTATION,
    measures=measures,
    limits=NormsLimits,
    options=NormsOptions,
    guard=guard,
)
