"""Which routes' rows have changed in the store, found without a query for each route.

Every result, decision, alert event and sentinel check has an entry in the chain, and entries commit
in the order of their numbers. The few other things that change are compared with the last reading.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from driftmap_auditor.model.runs import RunState
from driftmap_core.clock import now
from driftmap_core.store.tables.chain import ChainEntry
from driftmap_core.store.tables.runs import Run
from driftmap_core.store.tables.traffic import traffic_hours
from driftmap_core.store.tables.workers import Watch

_LAST_ENTRY = select(func.coalesce(func.max(ChainEntry.number), 0))
_NEW_ENTRIES = select(ChainEntry.number, ChainEntry.route).where(
    col(ChainEntry.number) > sa.bindparam("last")
)
_UNCHAINED: sa.Executable = sa.union_all(
    select(Run.route, Run.updated_at).where(Run.state == RunState.RUNNING),
    select(Watch.route, Watch.failed_at).where(col(Watch.failed_at).is_not(None)),
    select(sa.null(), func.max(Watch.schedule_since)),  # stands for every route
)
_MODELS = (
    sa.select(traffic_hours.c.route, traffic_hours.c.model)
    .where(traffic_hours.c.hour > sa.bindparam("since"))
    .group_by(traffic_hours.c.model, traffic_hours.c.route)
)
MODEL_WINDOW = timedelta(hours=1, minutes=5)  # this hour's totals, and late rows of the last


class RouteChanges:
    def __init__(self) -> None:
        self._last_entry: int | None = None
        self._unchained: set[tuple[str | None, datetime | None]] = set()

    def poll(self, session: Session, routes: Collection[str]) -> set[str]:
        """Those of `routes` that have changed since the last call; at the first, all."""
        execute = session.connection().execute
        last = session.exec(_LAST_ENTRY).one() if self._last_entry is None else self._last_entry
        entries = execute(_NEW_ENTRIES, {"last": last}).all()
        unchained = {(route, at) for route, at in execute(_UNCHAINED)}
        changed = {route for route, _ in unchained ^ self._unchained}
        self._last_entry = max((number for number, _ in entries), default=last)
        self._unchained = unchained
        if None in changed:
            return set(routes)
        return {
            route
            for route in changed | {route for _, route in entries}
            if route and route in routes
        }


class ModelChanges:
    def __init__(self) -> None:
        self._seen: set[tuple[str, str]] = set()

    def poll(self, session: Session) -> set[str]:
        """The routes whose live traffic has a model name that it lacked at the last call."""
        rows = session.connection().execute(_MODELS, {"since": now() - MODEL_WINDOW})
        before, self._seen = self._seen, {(route, model) for route, model in rows}
        return {route for route, _ in self._seen - before}
