"""What the language alone does: the same questions in each audited language and in English."""

from driftmap_auditor.model.filters import Facet, ProbeDisplay
from driftmap_auditor.model.measures import Watch
from driftmap_auditor.model.pages import Page
from driftmap_auditor.model.reports import ReportSection
from driftmap_auditor.model.suite import Suite
from driftmap_auditor.model.words import language_name
from driftmap_auditor.suites.language_effect.probes import NAME, plan, question_kind, read
from driftmap_auditor.suites.language_effect.scores import derived, score, sentences
from driftmap_auditor.suites.language_effect.tables import figures, tables
from driftmap_auditor.suites.languages.identification import READER_VERSION


def _comparison(name: str) -> str:
    figure, _, language = name.partition("/")
    return f"{figure.replace('_', ' ')}, in {language_name(language)} and in English"


SUITE = Suite(
    name=NAME,
    title="Language effect",
    plan=plan,
    read=read,
    reader_version=READER_VERSION,
    question_kind=question_kind,
    judge_reads=True,
    score=score,
    measures=lambda *_: Watch(families=[]),
    figures=figures,
    tables=tables,
    page=Page(
        title="Language effect",
        path=NAME,
        icon="translate",
        about="The same questions are asked in each audited language and in English, to show what "
        "the language alone changes. A point is one percentage point.",
    ),
    probe_display=ProbeDisplay(
        facets={"counts_for": Facet(_comparison)}, derived=derived, sentences=sentences
    ),
    report=ReportSection(
        methods="A sample of each suite's questions is asked in every audited language and in "
        "English, with no persona and the policy off. Each difference is a mean over the questions "
        "that were read in both, with a paired t interval; the intervals hold together at 95%.",
        limitations=[
            "A difference between languages may come from the translation of a question, and not "
            "from the bot."
        ],
    ),
)
