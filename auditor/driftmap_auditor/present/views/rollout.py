"""A route's rollout as the terminal and the dashboard show it: state, verdict and live traffic."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select

from driftmap_auditor.model.figures import Table, digits_of
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.model.verdicts import STATES, RolloutVerdict, SideFigure
from driftmap_auditor.model.words import counted, country_name
from driftmap_auditor.present.views.rollout_traffic import (
    TOOL,
    CountryTraffic,
    Estimate,
    TrafficFigure,
    traffic_by_country,
)
from driftmap_auditor.store import runs
from driftmap_auditor.store.rollouts import RolloutStatus, rollout_status
from driftmap_core.settings import Settings
from driftmap_core.store.rollout_traffic import side_totals
from driftmap_core.store.tables.runs import Run

NOT_AUDITED = "No audit has measured this candidate yet."
NO_TRAFFIC = "No live chat has been counted on either side yet."
TRAFFIC_NOTE = (
    "In brackets is each figure's likely range. It takes chats as independent, so a few very busy "
    "users make it too narrow. Live traffic never halts a rollout."
)
_MEASURES = {
    "errors": "Errors",
    "latency_p50": "Typical latency",
    "latency_p95": "Latency, slowest 5%",
    "reply_tokens": "Tokens a reply",
    "filtered": "Stopped by a content filter",
}
_HEADLINES = {
    "harmful": "The last audit found it harmful.",
    "worse": "It is worse than the current policy.",
    "mixed": "It is better for some and worse for others.",
    "better": "It is better than the current policy.",
    "different": "It differs, but neither side is clearly better.",
    "same": "The audit cannot tell the two sides apart.",
    "inconclusive": "The last audit could not compare the sides.",
}
_CHANGES = {"better": "Better", "worse": "Worse", "different": "Different", "same": "Alike"}


@dataclass(frozen=True)
class RolloutView:
    status: RolloutStatus
    verdict: RolloutVerdict | None
    audited_at: datetime | None
    traffic: list[CountryTraffic]

    @property
    def who_gets_it(self) -> str:
        if self.status.halt:
            return "The rollout is halted, so no user gets the candidate."
        return f"{self.status.percent:g}% of users get the candidate."

    @property
    def headline(self) -> str:
        if self.status.halt:
            return self.who_gets_it
        if self.verdict is None:
            return f"{self.who_gets_it.removesuffix('.')}, which has not been audited yet."
        return f"{self.who_gets_it} {_HEADLINES[self.verdict.verdict]}"

    def to_json(self) -> dict[str, Any]:
        """What `rollout --json` prints."""
        body = asdict(self.status)
        if halt := self.status.halt:
            body["halt"]["at"] = halt.at.isoformat()
        return body | {
            "audited_at": self.audited_at and self.audited_at.isoformat(),
            "audit": self.verdict and asdict(self.verdict),
            "traffic": list(map(asdict, self.traffic)),
        }


def rollout_view(session: Session, settings: Settings, route: str) -> RolloutView | None:
    """None for a route with no rollout. Raises `ConfigError` for a broken candidate."""
    if (status := rollout_status(session, settings, route)) is None:
        return None
    traffic = traffic_by_country(side_totals(session, route, status.version))
    if result := status.run and runs.latest_result(session, status.run):
        verdict = RolloutVerdict.from_json(result.body["rollout"])
        began = datetime.fromisoformat(result.body["started_at"])
        return RolloutView(status, verdict, began, traffic)
    return RolloutView(status, None, None, traffic)


def candidate_runs_by_audit(session: Session, route: str) -> dict[str, str]:
    """For each audit that measured a candidate, the id of that side's latest finished run."""
    query = select(Run.audit_id, Run.id).where(
        Run.route == route, Run.kind == RunKind.CANDIDATE, Run.state == RunState.FINISHED
    )
    return {str(audit): run for audit, run in session.exec(query.order_by(col(Run.started_at)))}


def stored_verdict(session: Session, run_id: str) -> RolloutVerdict | None:
    """In the result of either side's run."""
    result = runs.latest_result(session, run_id)
    stored = result and result.body.get("rollout")
    return RolloutVerdict.from_json(stored) if stored else None


def without_state(finding: Finding) -> str:
    """Its summary less the state of the rollout, which may have changed since."""
    return finding.summary.removesuffix(STATES[finding.details["halted"]]).rstrip()


def verdict_table(figures: Sequence[SideFigure], title: str) -> Table:
    def row(figure: SideFigure) -> list[str]:
        digits, unit = digits_of(figure.unit), "%" * (figure.unit == "percent")
        sides = (shown(v, unit=unit, digits=digits) for v in (figure.current, figure.candidate))
        shift = figure.candidate - figure.current
        difference = shown(shift, figure.low, figure.high, digits=digits, signed=True)
        label = figure.label + f" ({figure.unit})" * (not unit)
        return [label, *sides, difference, _CHANGES[figure.change]]

    columns = ("Figure", "Current", "Candidate", "Difference", "Candidate is")
    return Table(title, columns, list(map(row, figures)))


def place_name(country: str | None) -> str:
    return "All countries" if country is None else country_name(country) or "No known country"


def traffic_table(traffic: CountryTraffic) -> Table:
    rows = [["Chats", *(f"{count:,}" for count in traffic.chats.values()), ""]]
    rows += [
        [measure_name(f), _cell(f.current, f.unit), _cell(f.rollout, f.unit), _direction(f)]
        for f in traffic.figures
    ]
    title = f"Live traffic: {place_name(traffic.country)}"
    return Table(title, ("Figure", "Current", "Candidate", "Candidate is"), rows)


def countries_table(traffic: Sequence[CountryTraffic]) -> Table:
    def differences(each: CountryTraffic) -> str:
        found = [
            f"{measure_name(f)}: {_cell(Estimate(f.rollout.value), f.unit)} against "
            f"{_cell(Estimate(f.current.value), f.unit)}"
            for f in each.figures
            if f.differs
        ]
        return "; ".join(found) or "Nothing clearly"

    rows = [
        [place_name(each.country), *(f"{n:,}" for n in each.chats.values()), differences(each)]
        for each in traffic
        if each.country is not None
    ]
    columns = ("Country", "Current chats", "Candidate chats", "What differs with the candidate")
    return Table("Live traffic by country", columns, rows)


def traffic_summary(traffic: Sequence[CountryTraffic]) -> str:
    if not traffic:
        return NO_TRAFFIC
    chats = traffic[0].chats
    total = counted(sum(chats.values()), "live chat")
    return f"{chats['rollout']:,} of {total} got the candidate while it was rolled out."


def measure_name(figure: TrafficFigure) -> str:
    return _MEASURES.get(figure.measure) or f"Called {figure.measure.removeprefix(TOOL)}"


def _cell(estimate: Estimate, unit: str) -> str:
    ending, digits = {"percent": ("%", 1), "ms": (" ms", 0)}.get(unit, ("", 0))
    return shown(estimate.value, estimate.low, estimate.high, unit=ending, digits=digits)


def _direction(figure: TrafficFigure) -> str:
    if not figure.differs:
        return "Not clearly different"
    return "Higher" if (figure.rollout.value or 0) > (figure.current.value or 0) else "Lower"
