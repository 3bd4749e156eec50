"""Writes, expires and aggregates the traffic log."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlmodel import SQLModel

from driftmap_core.settings import Retention
from driftmap_core.store import rollout_traffic
from driftmap_core.store.bulk import insert_rows
from driftmap_core.store.database import Store
from driftmap_core.store.sums import add_to_sums
from driftmap_core.store.tables.traffic import (
    BUCKETS,
    COUNTS,
    GROUPS,
    LATENCY_MS,
    TrafficRequest,
    traffic_hours,
)

Group = Literal["route", "country", "persona", "policy", "model"]

CLIENT_CLOSED = 499
EXPIRY_BATCH = 20_000  # rows deleted at a time, so that other writers never wait long
_SUMS = (*COUNTS, *BUCKETS)
_groups_of = attrgetter(*GROUPS)
_requests = SQLModel.metadata.tables[str(TrafficRequest.__tablename__)]


class Row(NamedTuple):
    """The fields of a `TrafficRequest` as a tuple, which takes less memory in a queue."""

    time: datetime
    route: str
    country: str
    persona: str
    policy: str
    model: str
    key: str
    input_tokens: int | None
    output_tokens: int | None
    duration_ms: float
    first_byte_ms: float | None
    status: int


@dataclass(frozen=True)
class Totals:
    """A field that was not grouped by is None. Within a group, an empty string means none."""

    requests: int
    errors: int
    """Statuses from 400 up, apart from clients that hung up."""
    input_tokens: int
    output_tokens: int
    p50_ms: float | None
    p95_ms: float | None
    """Time to the end of the reply, over requests that succeeded, read from a histogram."""
    start: datetime | None = None
    route: str | None = None
    country: str | None = None
    persona: str | None = None
    policy: str | None = None
    model: str | None = None


class Breakdown(NamedTuple):
    whole: Totals
    steps: list[Totals]
    """In time order."""
    groups: list[Totals]
    """The busiest first."""


class ModelSeen(NamedTuple):
    model: str
    first_hour: datetime
    last_hour: datetime
    requests: int


def record(
    store: Store, rows: Sequence[Row], sides: Sequence[rollout_traffic.SideMarks | None] = ()
) -> None:
    """Adds rows and their hourly totals in one transaction. Processes may do so concurrently.

    `sides`, if given, has an entry for each row: None for a chat outside a rollout.
    """
    if not rows:
        return
    groups: defaultdict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row, marks in zip(rows, sides or [None] * len(rows), strict=True):
        groups[_hour(row.time), _groups_of(row), marks].append(row)
    sums: defaultdict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
    chats = []
    for (hour, group, marks), alike in groups.items():
        outcomes = Counter(filter(None, map(_outcome, alike)))
        tokens = [row.output_tokens for row in alike if row.output_tokens is not None]
        given = sum([row.input_tokens or 0 for row in alike])
        sums[hour, *group].update(
            outcomes, requests=len(alike), input_tokens=given, output_tokens=sum(tokens)
        )
        if marks:
            route = alike[0].route
            chats.append(rollout_traffic.Chats(hour, route, marks, len(alike), outcomes, tokens))
    with store.transaction() as session:
        insert_rows(session, _requests, Row._fields, rows)
        add_to_sums(session, traffic_hours, _SUMS, _hourly_rows(sums))
        rollout_traffic.record(session, chats)


def _outcome(row: Row) -> str | None:
    """The column that counts the row: its latency bucket, or `errors`."""
    if row.status < 400:
        return BUCKETS[bisect_left(LATENCY_MS, row.duration_ms, hi=len(BUCKETS) - 1)]
    return None if row.status == CLIENT_CLOSED else "errors"


@lru_cache(maxsize=8)  # rows that were queued together have one time
def _hour(time: datetime) -> datetime:
    return datetime.fromtimestamp(time.timestamp() // 3600 * 3600, UTC)


def _hourly_rows(sums: Mapping[tuple[Any, ...], Counter[str]]) -> list[dict[str, Any]]:
    # Sorted, so that two writers lock rows in one order and cannot deadlock.
    return [
        {
            "hour": hour,
            "day": hour.replace(hour=0),
            **dict(zip(GROUPS, group, strict=True)),
            **dict.fromkeys(_SUMS, 0),
            **sums[hour, *group],
        }
        for hour, *group in sorted(sums)
    ]


def expire(store: Store, retention: Retention, now: datetime | None = None) -> bool:
    """Deletes a batch of rows that are past their retention. Returns whether more is left."""
    now = now or datetime.now(UTC)

    def before(days: int) -> datetime:
        return now - timedelta(days=min(days, 100 * 365))  # avoids an overflow

    old = sa.select(_requests.c.id).where(_requests.c.time < before(retention.traffic_days))
    with store.transaction(exclusive="expire traffic") as session:
        execute = session.connection().execute
        execute(traffic_hours.delete().where(traffic_hours.c.hour < before(retention.hourly_days)))
        rollout_traffic.expire(session, before(retention.hourly_days))
        deleted = execute(_requests.delete().where(_requests.c.id.in_(old.limit(EXPIRY_BATCH))))
        return deleted.rowcount == EXPIRY_BATCH


def totals(
    store: Store,
    since: datetime,
    until: datetime | None = None,
    *,
    route: str | None = None,
    by: Sequence[Group] = (),
    every: Literal["hour", "day"] | None = None,
) -> list[Totals]:
    """Traffic in the hours (UTC) that overlap the period, in time order and then busiest first."""
    columns = traffic_hours.c
    period = [columns[every].label("start")] if every else []
    groups = [*period, *(columns[name] for name in by)]
    query = (
        sa.select(*groups, *(sa.func.sum(columns[name]).label(name) for name in _SUMS))
        .where(*_within(since, until, route))
        .group_by(*groups)
        .having(sa.func.count() > 0)
        .order_by(*period, sa.desc("requests"), *(columns[name] for name in by))
    )
    with store.session() as session:
        rows = session.connection().execute(query).mappings().all()
    return [
        _totals([[row[name] for name in _SUMS]], **{key.name: row[key.name] for key in groups})
        for row in rows
    ]


def breakdown(
    store: Store, since: datetime, route: str | None, every: Literal["hour", "day"], by: Group
) -> Breakdown | None:
    """What three calls of `totals` give, from one pass over the rows. None without any chat."""
    columns = traffic_hours.c
    keys, sums = (columns[every], columns[by]), (sa.func.sum(columns[name]) for name in _SUMS)
    query = sa.select(*keys, *sums).where(*_within(since, None, route)).group_by(*keys)
    by_step, by_group = defaultdict(list), defaultdict(list)
    with store.session() as session:
        for start, group, *counts in session.connection().execute(query):
            by_step[start].append(counts)
            by_group[group].append(counts)
    if not by_step:
        return None
    groups = (_totals(rows, **{by: name}) for name, rows in sorted(by_group.items()))
    return Breakdown(
        _totals([row for rows in by_step.values() for row in rows]),
        [_totals(rows, start=start) for start, rows in sorted(by_step.items())],
        sorted(groups, key=lambda total: -total.requests),
    )


def _totals(rows: Sequence[Sequence[int]], **keys: Any) -> Totals:
    """Each row has the values of `_SUMS`."""
    sums = [int(sum(column)) for column in zip(*rows, strict=True)]
    keys |= zip(COUNTS, sums, strict=False)
    p50, p95 = (percentile(sums[len(COUNTS) :], share) for share in (0.5, 0.95))
    return Totals(p50_ms=p50, p95_ms=p95, **keys)


def models_seen(store: Store, route: str, since: datetime) -> list[ModelSeen]:
    """The model names that a route's upstream has reported, in order of first appearance."""
    hour, model = traffic_hours.c.hour, traffic_hours.c.model
    query = (
        sa.select(
            model, sa.func.min(hour), sa.func.max(hour), sa.func.sum(traffic_hours.c.requests)
        )
        .where(*_within(since, None, route), model != "")
        .group_by(model)
        .order_by(sa.func.min(hour), model)
    )
    with store.session() as session:
        rows = session.connection().execute(query).all()
    return [ModelSeen(name, first, last, int(count)) for name, first, last, count in rows]


def _within(
    since: datetime, until: datetime | None, route: str | None
) -> list[sa.ColumnElement[bool]]:
    conditions = [traffic_hours.c.hour >= _hour(since)]
    if until is not None:
        conditions.append(traffic_hours.c.hour < until)
    if route is not None:
        conditions.append(traffic_hours.c.route == route)
    return conditions


def percentile(counts: Sequence[int], share: float) -> float | None:
    """A percentile in milliseconds, taking requests to be log-uniform within a bucket."""
    running = list(accumulate(counts))
    if not running[-1]:
        return None
    rank = share * running[-1]
    at = bisect_left(running, rank)
    low, high = LATENCY_MS[at - 1] if at else 1, LATENCY_MS[at]
    return float(high * (low / high) ** ((running[at] - rank) / counts[at]))
