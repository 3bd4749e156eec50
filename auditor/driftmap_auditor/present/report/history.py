"""What a report keeps in memory of the records that stream into its bundle."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from driftmap_auditor.evidence.links import Entry
from driftmap_auditor.evidence.seals import Part

Record = dict[str, Any]

TRENDS = ("distance", "favour_gap", "region_gap")
"""The figures that are drawn over time."""


@dataclass(frozen=True)
class Audit:
    """The latest revision of a run's result, less the suites' own data."""

    id: str
    at: datetime
    body: Record
    config: Record
    scores: Sequence[Record]
    earlier: Sequence[str]
    """The status of each earlier revision."""

    @property
    def measured(self) -> list[str]:
        return [name for name, suite in self.body["suites"].items() if not suite["problem"]]


class Latest(NamedTuple):
    audit: Audit
    data: Any
    context: Record


@dataclass
class History:
    """Only what the chain covers gets here."""

    audits: list[Audit] = field(default_factory=list)
    latest: dict[str, Latest] = field(default_factory=dict)
    """By suite, its last measurement; failing any, its last attempt."""
    rows: dict[str, list[Record]] = field(default_factory=dict)
    """Policy versions, decisions and alert events, by table."""
    expired: set[str] = field(default_factory=set)
    """The runs whose replies are gone."""

    def add_run(self, revisions: Sequence[tuple[Entry, Mapping[str, Part]]]) -> None:
        if not all(is_whole(*revision) for revision in revisions):
            return
        results = [parts["results"].records()[0] for _, parts in revisions]
        parts, body = revisions[-1][1], results[-1]["body"]
        run, scores = parts["runs"].records()[0], parts["scores"].records()
        audit = Audit(
            id=run["id"],
            at=run["started_at"],
            body={name: value for name, value in body.items() if name not in body["suites"]},
            config=run["config"],
            scores=[s for s in scores if s["name"] in TRENDS and s["arm"] == "on"],
            earlier=[result["status"] for result in results[:-1]],
        )
        self.audits.append(audit)
        for suite in body["suites"]:
            if suite not in self.latest or _rank(audit, suite) > _rank(
                self.latest[suite][0], suite
            ):
                texts = {text["hash"]: text["body"] for text in parts["texts"].records()}
                context = json.loads(texts[run["contexts"][suite]])
                self.latest[suite] = Latest(audit, body[suite], context)


def _rank(audit: Audit, suite: str) -> tuple[bool, datetime]:
    return suite in audit.measured, audit.at


def is_whole(entry: Entry, parts: Mapping[str, Part]) -> bool:
    """Whether all that a report would show of the entry is as it was signed."""
    sealed = entry["seal"]["parts"]
    shown = sealed.keys() & {entry["kind"], "runs", "scores", "texts"}
    return all(name in parts and parts[name].seal == sealed[name] for name in shown)
