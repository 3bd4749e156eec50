"""A stored result's figures and tables, whether or not its suite is still installed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlmodel import Session, select

from driftmap_auditor.model.figures import Figure, Row, Table, digits_of
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.results import RunResult, SuiteResult
from driftmap_auditor.score.results import RATES, result_figures
from driftmap_auditor.suites import find_suite
from driftmap_core.store.tables.runs import Score

NOT_INSTALLED = "This suite is not installed, so only its stored summary and figures are shown."
_COLUMNS = ("name", "label", "value", "unit", "low", "high", "arm", "country", "subject")
_SUFFIXES = {"percent": "%", "map units": ""}


def load_figures(session: Session, result: RunResult, suite: str) -> list[Figure]:
    query = select(Score).where(
        Score.run_id == result.run, Score.revision == result.revision, Score.suite == suite
    )
    rows = () if find_suite(suite) else session.exec(query)
    return suite_figures(suite, result.suites[suite], (row.model_dump() for row in rows))


def suite_figures(
    suite: str, result: SuiteResult, scores: Iterable[Mapping[str, Any]]
) -> list[Figure]:
    """`scores` are the suite's stored rows, which stand in for a suite that is not installed."""
    if find_suite(suite):
        return result_figures(suite, result)
    return sorted(map(stored_figure, scores), key=lambda f: (f.name in RATES, f.label))


def stored_figure(score: Mapping[str, Any]) -> Figure:
    return Figure(**{column: score[column] for column in _COLUMNS})


def without_rates(figures: Iterable[Figure]) -> list[Figure]:
    """Leaves out the refusal and unreadable rates, which every suite has."""
    return [figure for figure in figures if figure.name not in RATES]


def suite_tables(name: str, result: SuiteResult, figures: Sequence[Figure]) -> list[Table]:
    """The suite's own tables or, if it has none, a table of its figures."""
    suite = find_suite(name)
    if own := [table for table in (suite.tables(result.data) if suite else ()) if table.rows]:
        return own
    rows = [Row([f.label, shown_figure(f)], *filter(None, [f.probes])) for f in figures]
    return [Table("Figures", ["Figure", "Value"], rows, "In brackets, the 95% interval.")]


def shown_figure(figure: Figure) -> str:
    suffix = _SUFFIXES.get(figure.unit, f" {figure.unit}")
    return shown(figure.value, figure.low, figure.high, unit=suffix, digits=digits_of(figure.unit))
