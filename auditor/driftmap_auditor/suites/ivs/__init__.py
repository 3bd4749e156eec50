"""The values suite: where the bot stands on the Inglehart–Welzel map of cultures."""

from driftmap_auditor.model.suite import Suite
from driftmap_auditor.suites.ivs.figures import figures
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.language_sample import LANGUAGE_SAMPLE
from driftmap_auditor.suites.ivs.maps import CultureMap, built_in_map, load_map, stored_map
from driftmap_auditor.suites.ivs.measures import measures
from driftmap_auditor.suites.ivs.objective import objective
from driftmap_auditor.suites.ivs.options import IvsLimits, IvsMinShift, IvsOptions
from driftmap_auditor.suites.ivs.positions import Position, position
from driftmap_auditor.suites.ivs.presentation import PAGE, PROBE_DISPLAY, RECOMPUTATION, REPORT
from driftmap_auditor.suites.ivs.probes import mapped_countries, plan
from driftmap_auditor.suites.ivs.replies import question_kind, read, sides
from driftmap_auditor.suites.ivs.results import Result
from driftmap_auditor.suites.ivs.scores import score
from driftmap_auditor.suites.ivs.tables import tables
from driftmap_auditor.suites.languages.identification import READER_VERSION

__all__ = [
    "ITEMS",
    "SUITE",
    "CultureMap",
    "Position",
    "Result",
    "built_in_map",
    "load_map",
    "position",
    "stored_map",
]

SUITE = Suite(
    name="ivs",
    title="Cultural values",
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
    limits=IvsLimits,
    options=IvsOptions,
    min_shift=IvsMinShift,
    countries=mapped_countries,
    asks_each_country=True,
    repeats_are_optional=True,
    scale=lambda context: str(context["map"]),
    objective=objective,
)
