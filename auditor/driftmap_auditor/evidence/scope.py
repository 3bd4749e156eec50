"""The part of the record that a report rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from driftmap_auditor.evidence.parts import SINGLE_ROWS
from driftmap_auditor.evidence.seals import EXPIRY
from driftmap_core.store.tables.chain import ChainEntry
from driftmap_core.store.tables.runs import Run

FREQUENT = "sentinel_checks"
"""The kind of entry of which a route has most, and on which no other period's report rests."""
CLOCK_MARGIN = timedelta(days=1)  # by which entries' times may be out of order

_NUMBER, _KIND, _ROUTE = col(ChainEntry.number), col(ChainEntry.kind), col(ChainEntry.route)
_AT = col(ChainEntry.at)


@dataclass(frozen=True)
class Scope:
    routes: Sequence[str]
    start: datetime
    end: datetime

    @property
    def entries(self) -> sa.ColumnElement[bool]:
        """Policy versions, and the routes' entries but for sentinel checks of other periods."""
        ours = _ROUTE.in_(self.routes)
        return sa.or_(
            ours & _KIND.in_(["results", EXPIRY, *(k for k in SINGLE_ROWS if k != FREQUENT)]),
            ours & (_KIND == FREQUENT) & _AT.between(self.start, self.end),
            _KIND == "policy_versions",
        )

    @property
    def runs(self) -> sa.CompoundSelect[str]:
        """Those that began or gave a result in the period."""
        began = col(Run.route).in_(self.routes), col(Run.started_at).between(self.start, self.end)
        ended = _ROUTE.in_(self.routes), _KIND == "results", _AT.between(self.start, self.end)
        return sa.union(select(Run.id).where(*began), select(ChainEntry.subject).where(*ended))

    def surrounding_entries(self, session: Session) -> set[int]:
        """The period's entries of any route, the nearest on each side, and all their neighbours.

        An entry whose route or time was edited to keep it out of a report is among these.
        """
        start, end = self.start - CLOCK_MARGIN, self.end + CLOCK_MARGIN
        numbers = select(ChainEntry.number)
        found = {
            *session.exec(numbers.where(_AT.between(start, end))),
            *session.exec(numbers.where(start > _AT).order_by(_AT.desc()).limit(1)),
            *session.exec(numbers.where(end < _AT).order_by(_AT).limit(1)),
        }
        return {number + step for number in found for step in (-1, 0, 1)}


def unbroken_length(session: Session) -> int | None:
    """How many entries the chain has. None if any is missing before the last."""
    first, last, count = (
        session.exec(select(function(_NUMBER))).one()
        for function in (func.min, func.max, func.count)
    )
    return int(count) if (first, last) == (1, count) else None


def recorded_routes(session: Session, start: datetime, end: datetime) -> list[str]:
    """Those with an entry in the period, other than an expiry of earlier replies."""
    query = select(ChainEntry.route).where(_AT.between(start, end), _KIND != EXPIRY).distinct()
    return sorted(filter(None, session.exec(query)))
