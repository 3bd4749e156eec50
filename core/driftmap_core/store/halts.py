"""Which rollouts are halted. The state is the last signed decision, and is stored nowhere else."""

from collections.abc import Collection

from sqlmodel import Session, col, select

from driftmap_core.store.tables.decisions import Decision, DecisionKind

Candidate = tuple[str, str]
"""A route, and the version of a policy that is rolled out on it."""


def last_decisions(session: Session, routes: Collection[str]) -> dict[Candidate, Decision]:
    """The latest halt or resumption of each candidate that has had one."""
    query = select(Decision).where(
        col(Decision.route).in_(routes),
        col(Decision.kind).in_((DecisionKind.HALT, DecisionKind.RESUME)),
    )
    decisions = session.exec(query.order_by(col(Decision.decided_at)))
    return {(decision.route, decision.subject): decision for decision in decisions}


def halts(session: Session, routes: Collection[str]) -> dict[Candidate, Decision]:
    """Those that stand."""
    latest = last_decisions(session, routes)
    return {candidate: d for candidate, d in latest.items() if d.kind == DecisionKind.HALT}
