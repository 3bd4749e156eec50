"""The sentinel's checks in the store."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, func, select

from driftmap_auditor.model.money import Usage
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_core.store.tables.sentinel import CheckStatus, SentinelCheck


def latest_check(session: Session, route: str, *, conclusive: bool = False) -> SentinelCheck | None:
    query = select(SentinelCheck).where(SentinelCheck.route == route)
    if conclusive:
        query = query.where(SentinelCheck.status != CheckStatus.INCONCLUSIVE)
    return session.exec(query.order_by(col(SentinelCheck.at).desc()).limit(1)).first()


def checks_since(
    session: Session, route: str, since: datetime, first: int, last: int
) -> Sequence[SentinelCheck]:
    """So many of the first and of the last conclusive checks from then on, the oldest first."""
    at = col(SentinelCheck.at)
    query = select(SentinelCheck).where(
        SentinelCheck.route == route, at >= since, SentinelCheck.status != CheckStatus.INCONCLUSIVE
    )
    oldest = session.exec(query.order_by(at).limit(first)).all()
    later = query.where(at > oldest[-1].at).order_by(at.desc()).limit(last)
    return [*oldest, *reversed(session.exec(later).all())]


def check_usage(check: SentinelCheck) -> Usage:
    tokens = check.prompt_tokens, check.cached_tokens, check.completion_tokens
    return Usage(check.calls, *(count or 0 for count in tokens))


def last_relearn(session: Session, route: str) -> datetime | None:
    """When a reviewer last told the sentinel to learn afresh."""
    query = select(func.max(Decision.decided_at))
    return session.exec(
        query.where(Decision.route == route, Decision.kind == DecisionKind.RELEARN)
    ).one()
