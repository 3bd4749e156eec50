"""The records that a report keeps in memory while its bundle is written."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from driftmap_auditor.evidence.links import Entry
from driftmap_auditor.evidence.seals import Part
from driftmap_auditor.model.figures import Figure
from driftmap_auditor.model.results import RunResult, SuiteResult
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.present.figures import stored_figure, suite_figures
from driftmap_auditor.suites import find_suite

Record = dict[str, Any]


@dataclass(frozen=True)
class AuditRecord:
    """The latest revision of a run's result, without the suites' own data."""

    result: RunResult
    config: Record
    figures: Mapping[str, Sequence[Figure]]
    """By suite, those that may be drawn over time."""
    earlier: Sequence[str]
    """The status of each earlier revision."""

    @property
    def at(self) -> datetime:
        return self.result.started_at

    @property
    def measured(self) -> list[str]:
        return [name for name, suite in self.result.suites.items() if not suite.problem]


class LatestResult(NamedTuple):
    audit: AuditRecord
    result: SuiteResult
    context: Record
    figures: Sequence[Figure]


@dataclass
class History:
    """Holds only records that match their seals."""

    audits: list[AuditRecord] = field(default_factory=list)
    candidates: list[AuditRecord] = field(default_factory=list)
    """The runs that measured a rollout's candidate."""
    latest: dict[str, LatestResult] = field(default_factory=dict)
    """By suite, its last measurement; failing any, its last attempt."""
    rows: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list))
    """Policy versions, decisions, alert events and sentinel checks, by table."""
    expired: set[str] = field(default_factory=set)
    """The runs whose replies are gone."""

    @property
    def times(self) -> list[datetime]:
        """Of its audits and sentinel checks."""
        return [*(a.at for a in self.audits), *(c["at"] for c in self.rows["sentinel_checks"])]

    def add_row(self, kind: str, row: Record) -> None:
        """Of a sentinel check, which can hold replies, only what the report shows."""
        if kind == "sentinel_checks":
            row = {name: row[name] for name in ("at", "status", "summary")}
        self.rows[kind].append(row)

    def add_run(self, revisions: Sequence[tuple[Entry, Mapping[str, Part]]]) -> None:
        if not all(is_whole(*revision) for revision in revisions):
            return
        results = [parts["results"].records()[0] for _, parts in revisions]
        parts, result = revisions[-1][1], RunResult.from_json(results[-1]["body"])
        run, scores = parts["runs"].records()[0], parts["scores"].records()
        own = {name: [s for s in scores if s["suite"] == name] for name in result.suites}
        without_data = {name: replace(each, data=None) for name, each in result.suites.items()}
        audit = AuditRecord(
            replace(result, suites=without_data),
            run["config"],
            {name: _trend_figures(name, rows) for name, rows in own.items()},
            [each["status"] for each in results[:-1]],
        )
        if result.kind == RunKind.CANDIDATE:
            self.candidates.append(audit)
            return
        self.audits.append(audit)
        texts = {text["hash"]: text["body"] for text in parts["texts"].records()}
        for name, scored in result.suites.items():
            if name not in self.latest or _rank(audit, name) > _rank(self.latest[name].audit, name):
                context = json.loads(texts[run["contexts"][name]])
                figures = suite_figures(name, scored, own[name])
                self.latest[name] = LatestResult(audit, scored, context, figures)


def _trend_figures(name: str, scores: Sequence[Record]) -> list[Figure]:
    """A suite that names no figure to follow has all of them kept."""
    trend = suite.report.trend if (suite := find_suite(name)) else None
    return [
        stored_figure(score)
        for score in scores
        if score["arm"] == "on" and (trend is None or score["name"] == trend.figure)
    ]


def _rank(audit: AuditRecord, suite: str) -> tuple[bool, datetime]:
    return suite in audit.measured, audit.at


def is_whole(entry: Entry, parts: Mapping[str, Part]) -> bool:
    """Whether all that a report would show of the entry is as it was signed."""
    sealed = entry["seal"]["parts"]
    shown = sealed.keys() & {entry["kind"], "runs", "scores", "texts"}
    return all(name in parts and parts[name].seal == sealed[name] for name in shown)
