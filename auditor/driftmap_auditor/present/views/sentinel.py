"""A route's latest sentinel checks, as the pages show them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from sqlmodel import Session, col, select

from driftmap_auditor.model.words import counted
from driftmap_core.schedules import Schedule
from driftmap_core.store.tables.sentinel import CheckStatus, SentinelCheck

SHOWN_CHECKS = 72
LATE_SLOTS = 3
STATUS_WORDS = {
    CheckStatus.CHANGED: "found the model changed",
    CheckStatus.INCONCLUSIVE: "could not measure",
    CheckStatus.STEADY: "found it steady",
    CheckStatus.LEARNING: "learnt its replies",
}


@dataclass(frozen=True)
class SentinelView:
    checks: Sequence[SentinelCheck]
    """At least one, the newest first."""
    late: bool
    """Its schedule has had `LATE_SLOTS` slots since the newest."""

    @property
    def tally(self) -> str:
        counts = Counter(check.status for check in self.checks)
        parts = (f"{counts[s]} {words}" for s, words in STATUS_WORDS.items() if counts[s])
        return f"Of the last {counted(len(self.checks), 'check')}, {', '.join(parts)}."


def sentinel_view(
    session: Session,
    route: str,
    schedule: Schedule | None,
    now: datetime,
    limit: int = SHOWN_CHECKS,
) -> SentinelView | None:
    query = select(SentinelCheck).where(SentinelCheck.route == route)
    checks = session.exec(query.order_by(col(SentinelCheck.at).desc()).limit(limit)).all()
    if not checks:
        return None
    slots = islice(schedule.slots_after(checks[0].at), LATE_SLOTS) if schedule else [now]
    return SentinelView(checks, late=max(slots) < now)
