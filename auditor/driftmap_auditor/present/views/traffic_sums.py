"""A period's traffic as a whole, by step and by group, from one pass over its hourly rows."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from driftmap_core.store import Store
from driftmap_core.store.tables.traffic import BUCKETS, COUNTS, traffic_hours
from driftmap_core.store.traffic import Group, Totals, percentile


class Breakdown(NamedTuple):
    whole: Totals
    steps: list[Totals]
    """In time order."""
    groups: list[Totals]
    """The busiest first."""


def breakdown(
    store: Store, since: datetime, route: str | None, every: Literal["hour", "day"], by: Group
) -> Breakdown | None:
    """What three calls of `traffic.totals` give. None without any chat."""
    columns, first_hour = traffic_hours.c, since.replace(minute=0, second=0, microsecond=0)
    keys, sums = (columns[every], columns[by]), (sa.func.sum(columns[n]) for n in COUNTS + BUCKETS)
    query = sa.select(*keys, *sums).where(columns.hour >= first_hour).group_by(*keys)
    query = query.where(columns.route == route) if route else query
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
    sums = [int(sum(column)) for column in zip(*rows, strict=True)]
    keys |= zip(COUNTS, sums, strict=False)
    p50, p95 = (percentile(sums[len(COUNTS) :], share) for share in (0.5, 0.95))
    return Totals(p50_ms=p50, p95_ms=p95, **keys)
