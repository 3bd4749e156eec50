"""The state of a route's rollout, and the runs that measured its candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlmodel import Session, col, select

from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_core.settings import Settings
from driftmap_core.store.halts import halts
from driftmap_core.store.tables.runs import Run
from driftmap_policies import Policy
from driftmap_policies.policy import route_candidate


class RolloutState(StrEnum):
    LIVE = "live"
    HALTED = "halted"


@dataclass(frozen=True, kw_only=True)
class Halt:
    at: datetime
    by: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class RolloutStatus:
    route: str
    candidate: str
    """`name@version`."""
    percent: float
    """As configured. While it is halted, no user gets the candidate."""
    halts_itself: bool
    state: RolloutState
    halt: Halt | None
    run: str | None
    """The latest finished run of the candidate. Its result's `rollout` holds the verdict."""

    @property
    def version(self) -> str:
        return version_of(self.candidate)

    @property
    def summary(self) -> str:
        if self.halt:
            return f"The rollout of {self.candidate} is halted, so no user gets it."
        return f"{self.percent:g}% of users get the candidate {self.candidate}."


def version_of(label: str) -> str:
    """A candidate is known by its version, so renaming its file changes nothing."""
    return label.rpartition("@")[2]


def rollout_status(
    session: Session, settings: Settings, route: str, candidate: Policy | None = None
) -> RolloutStatus | None:
    """None for a route with no rollout.

    Unless `candidate` is given it is read from its file, which raises `ConfigError` if broken.
    """
    rollout = settings.route(route).rollout
    if rollout is None or (candidate := candidate or route_candidate(settings, route)) is None:
        return None
    halt = halts(session, [route]).get((route, candidate.version))
    latest = candidate_runs(session, route, candidate.version, limit=1)
    return RolloutStatus(
        route=route,
        candidate=candidate.label,
        percent=rollout.percent,
        halts_itself=rollout.halt,
        state=RolloutState.HALTED if halt else RolloutState.LIVE,
        halt=Halt(at=halt.decided_at, by=halt.decided_by, reason=halt.reason) if halt else None,
        run=latest[0].id if latest else None,
    )


def candidate_runs(
    session: Session, route: str, version: str, limit: int | None = None
) -> Sequence[Run]:
    """The finished ones, the newest first."""
    query = select(Run).where(
        Run.route == route,
        Run.kind == RunKind.CANDIDATE,
        Run.state == RunState.FINISHED,
        col(Run.policy).endswith(f"@{version}"),
    )
    return session.exec(query.order_by(col(Run.started_at).desc()).limit(limit)).all()
