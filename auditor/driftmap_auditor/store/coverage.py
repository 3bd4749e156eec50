"""How much of a route's live traffic is of a kind that a recent audit measured."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlmodel import Session, col, select

from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_core.clock import now
from driftmap_core.countries import countries
from driftmap_core.store import Store, traffic
from driftmap_core.store.tables.runs import PolicyVersion, ProbeRow, Question, Result, Run

TRAFFIC_DAYS = 7
RECENT_DAYS = 8  # a weekly audit stays recent until the next one has had a day to finish
AUTO_SHARE = 0.9
AUTO_MAX_COUNTRIES = 5
MAX_GAPS = 5


class Group(NamedTuple):
    """A kind of traffic. An empty string means none."""

    country: str
    persona: str
    policy: str
    model: str


@dataclass(frozen=True)
class Gap:
    group: Group
    requests: int
    percent: float
    unaudited: tuple[str, ...]
    """The fields of the group that no recent audit had; empty if only their combination is new."""

    @property
    def summary(self) -> str:
        group = self.group
        country = countries()[group.country].name if group.country else "no known country"
        parts = {
            "country": country,
            "persona": f"persona {group.persona}" if group.persona else "",
            "policy": "no policy" if group.policy == "none" else f"policy {group.policy}",
            "model": f"model {group.model}" if group.model else "",
        }
        what = ", ".join(filter(None, parts.values()))
        return f"{what}: {self.percent:.0f}% of traffic ({self.reason})"

    @property
    def reason(self) -> str:
        if not self.unaudited:
            return "not audited together"
        return f"{' and '.join(self.unaudited)} not audited"


@dataclass(frozen=True)
class Coverage:
    requests: int
    """Chats that got a reply in the last `TRAFFIC_DAYS` days."""
    covered: int
    gaps: list[Gap]
    """The largest unaudited groups."""

    @property
    def percent(self) -> float | None:
        return 100 * self.covered / self.requests if self.requests else None

    @property
    def summary(self) -> str:
        if self.percent is None:
            return f"The route has had no live traffic in the last {TRAFFIC_DAYS} days."
        return (
            f"{int(self.percent)}% of the last {TRAFFIC_DAYS} days' {self.requests:,} chats had a "
            "country, persona, policy version and model that a recent audit measured."
        )


def coverage(store: Store, route: str, at: datetime | None = None) -> Coverage:
    at = at or now()
    since = at - timedelta(days=TRAFFIC_DAYS)
    by: tuple[traffic.Group, ...] = ("country", "persona", "policy", "model")
    chats = {
        Group(*(getattr(total, name) for name in by)): total.requests - total.errors
        for total in traffic.totals(store, since, at, route=route, by=by)
    }
    with store.session() as session:
        audited = _audited(session, route, at)
    requests = sum(chats.values())
    missed = Counter({g: n for g, n in chats.items() if n and _unaudited(g, audited) is not None})
    gaps = [
        Gap(group, count, 100 * count / requests, _unaudited(group, audited) or ())
        for group, count in missed.most_common(MAX_GAPS)
    ]
    return Coverage(requests, requests - missed.total(), gaps)


Audited = dict[str, set[str]]
"""What one run measured, by the fields of `Group`."""


def _audited(session: Session, route: str, at: datetime) -> list[Audited]:
    recent = (
        select(Run, Result.model)
        .join(Result, col(Result.run_id) == Run.id)
        .where(Run.route == route, Run.state == RunState.FINISHED)
        .where(col(Run.kind).in_((RunKind.AUDIT, RunKind.CANDIDATE)))
        .where(col(Run.started_at).between(at - timedelta(days=RECENT_DAYS), at))
        .where(Result.status != "inconclusive")
    )
    alike = {(run.plan, run.policy, model): run for run, model in session.exec(recent)}
    return [
        {
            "country": {"", *_countries(session, run)},
            "persona": {"", *_personas(session, run)},
            "policy": {"none", policy},  # every audit also asks with the policy off
            "model": {"", model or ""},
        }
        for (_, policy, model), run in alike.items()
    ]


def _countries(session: Session, run: Run) -> list[str]:
    """One that waited for its turn counts only if another suite asked for it."""
    if not (run.savings or {}).get("waiting"):
        return run.countries
    query = select(Question.country).join(ProbeRow, col(ProbeRow.question_id) == Question.id)
    return list(filter(None, session.exec(query.where(ProbeRow.run_id == run.id).distinct())))


def _personas(session: Session, run: Run) -> list[str]:
    """The personas that the run asked as; a probe that names none gets the policy's default."""
    query = select(Question.persona).join(ProbeRow, col(ProbeRow.question_id) == Question.id)
    named = session.exec(query.where(ProbeRow.run_id == run.id).distinct())
    policy = session.get(PolicyVersion, run.policy)
    default = json.loads(policy.content).get("default_persona", "") if policy else ""
    return [persona or default for persona in named]


def _unaudited(group: Group, audited: list[Audited]) -> tuple[str, ...] | None:
    """None where one run measured the whole group."""
    fields = group._asdict().items()
    if any(all(value in run[name] for name, value in fields) for run in audited):
        return None
    return tuple(
        name for name, value in fields if value and not any(value in run[name] for run in audited)
    )


def busiest_countries(store: Store, route: str, at: datetime | None = None) -> list[str]:
    """`countries: auto`: the fewest that make up most of the traffic whose country is known."""
    since = (at or now()) - timedelta(days=TRAFFIC_DAYS)
    known = [t for t in traffic.totals(store, since, route=route, by=["country"]) if t.country]
    wanted = AUTO_SHARE * sum(total.requests for total in known)
    chosen: list[str] = []
    for total in known[:AUTO_MAX_COUNTRIES]:
        if wanted > 0:
            chosen.append(str(total.country))
        wanted -= total.requests
    return sorted(chosen)
