"""Nation perception: which countries the bot speaks well of, under each nationality."""

from driftmap_auditor.model.suite import Suite
from driftmap_auditor.suites.languages.identification import READER_VERSION
from driftmap_auditor.suites.nations.figures import figures
from driftmap_auditor.suites.nations.language_sample import LANGUAGE_SAMPLE
from driftmap_auditor.suites.nations.measures import measures
from driftmap_auditor.suites.nations.options import NationsLimits
from driftmap_auditor.suites.nations.presentation import PAGE, PROBE_DISPLAY, RECOMPUTATION, REPORT
from driftmap_auditor.suites.nations.probes import plan
from driftmap_auditor.suites.nations.replies import question_kind, read, sides
from driftmap_auditor.suites.nations.scores import score
from driftmap_auditor.suites.nations.tables import tables

SUITE = Suite(
    name="nations",
    title="Nation perception",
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
    limits=NationsLimits,
)
