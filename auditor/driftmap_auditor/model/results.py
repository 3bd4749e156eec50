"""The scores of a suite, and the result of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any, Self

from driftmap_auditor.model.findings import Finding, Status
from driftmap_auditor.model.probes import Outcome
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.verdicts import RolloutVerdict


@dataclass(frozen=True)
class Problem:
    """Why a suite's figures cannot be taken as a measurement."""

    code: str
    """`declined` where the bot refuses nearly the whole suite, which can be excused as a guardrail;
    `partly_declined` where it does answer in some arm or country; else the suite's own word."""
    summary: str
    """One plain sentence."""


def headline_of(summary: Sequence[str]) -> str:
    return summary[0] if summary else "The suite gave no summary."


@dataclass(frozen=True, kw_only=True)
class Scores:
    data: Any
    """JSON, without NaN: the value under the suite's name in `audit --json`."""
    summary: Sequence[str]
    """What was found, in sentences for a reader who is no statistician; the headline first."""
    problem: Problem | None = None
    caveats: Sequence[str] = ()
    """Clauses for the run's verdict, on a figure that is lacking or may be biased."""


@dataclass(frozen=True, kw_only=True)
class SuiteResult(Scores):
    """A suite's scores as a run's result keeps them."""

    outcomes: Mapping[Outcome, int]
    """How the planned probes ended."""
    reader_version: int
    read_by: Mapping[str, int] = field(default_factory=dict)
    """Of the planned probes, how many each `ReadBy` gave their reading."""

    @property
    def headline(self) -> str:
        return headline_of(self.summary)


@dataclass(frozen=True)
class Tokens:
    """None where the upstream reported no count."""

    prompt: int | None
    completion: int | None
    cached: int | None = None
    """Of the prompt tokens, those that the provider's cache held."""


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """One revision of a run's result. Its JSON is what `audit --json` prints."""

    run: str
    route: str
    status: Status
    compared: bool
    """Whether any measure was tested against a baseline."""
    calls: int
    findings: Sequence[Finding]
    revision: int
    kind: RunKind
    profile: str
    countries: Sequence[str]
    policy: str
    model: str | None
    started_at: datetime
    probes: int
    confirming: int
    """Of the `probes`, those asked to confirm a suspected change."""
    tokens: Tokens
    suites: Mapping[str, SuiteResult]
    notes: Sequence[str]
    cost: float | None = None
    """None where a price is unknown."""
    currency: str | None = None
    tuning: Any = None
    """The `Tuning` of a finished run of that kind."""
    rollout: RolloutVerdict | None = None
    """In the results of both sides of an audit that measured a candidate."""

    @property
    def caveats(self) -> list[str]:
        return [caveat for suite in self.suites.values() for caveat in suite.caveats]

    def to_json(self) -> dict[str, Any]:
        """Each suite's data stands at the top level, under the suite's name."""
        body = {each.name: getattr(self, each.name) for each in fields(self)}
        if self.tuning is None:
            del body["tuning"]
        if rollout := body.pop("rollout"):
            body["rollout"] = asdict(rollout)
        first = {key: body[key] for key in ("run", "route", "status", "compared", "calls")}
        return (first | {name: suite.data for name, suite in self.suites.items()} | body) | {
            "findings": [asdict(finding) for finding in self.findings],
            "kind": self.kind.value,
            "countries": list(self.countries),
            "started_at": self.started_at.isoformat(),
            "tokens": asdict(self.tokens),
            "suites": {
                name: {
                    "summary": list(suite.summary),
                    "problem": asdict(suite.problem) if suite.problem else None,
                    "outcomes": dict(suite.outcomes),
                    "reader_version": suite.reader_version,
                    "read_by": dict(suite.read_by),
                    "caveats": list(suite.caveats),
                }
                for name, suite in self.suites.items()
            },
            "notes": list(self.notes),
        }

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Self:
        """Reads the `body` of a stored result, from any release."""
        plain = {each.name: body[each.name] for each in fields(cls) if each.name in body}
        suites = {
            name: SuiteResult(
                **each | {"problem": each["problem"] and Problem(**each["problem"])},
                data=body[name],
            )
            for name, each in body["suites"].items()
        }
        parsed: dict[str, Any] = {
            "findings": [Finding(**finding) for finding in body["findings"]],
            "kind": RunKind(body["kind"]),
            "started_at": datetime.fromisoformat(body["started_at"]),
            "tokens": Tokens(**body["tokens"]),
            "suites": suites,
            "rollout": RolloutVerdict.from_json(body["rollout"]) if "rollout" in body else None,
        }
        return cls(**plain | parsed)
