"""Adds up and reads the live traffic of a rollout's two sides."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from operator import mul
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session

from driftmap_core.settings.rollout import Side
from driftmap_core.store.sums import add_to_sums
from driftmap_core.store.tables.rollouts import SIDE_COUNTS, rollout_hours, rollout_tools
from driftmap_core.store.tables.traffic import BUCKETS

MAX_TOKENS = 1_000_000  # of one reply, so that a wild count cannot overflow the sum of squares


class SideMarks(NamedTuple):
    """What the traffic log notes of a chat during a rollout, beyond its row."""

    candidate: str
    side: Side
    country: str
    """Found in the same way on both sides."""
    filtered: bool
    tools: tuple[str, ...]


class Chats(NamedTuple):
    """Those of one hour and route that have the same marks."""

    hour: datetime
    route: str
    marks: SideMarks
    total: int
    outcomes: Counter[str]
    """By latency bucket, or `errors`."""
    output_tokens: list[int]
    """Of the replies that state them."""


@dataclass
class SideTotals:
    counts: Counter[str] = field(default_factory=Counter)
    """By the columns of `rollout_hours`."""
    tools: Counter[str] = field(default_factory=Counter)
    """By tool, the chats that called it."""


def record(session: Session, chats: Iterable[Chats]) -> None:
    totals: defaultdict[tuple[Any, ...], SideTotals] = defaultdict(SideTotals)
    for hour, route, marks, count, outcomes, stated in chats:
        total = totals[route, marks.candidate, marks.side, marks.country, hour]
        tokens = [n for n in stated if n <= MAX_TOKENS]
        total.counts.update(
            outcomes,
            chats=count,
            filtered=count * marks.filtered,
            counted=len(tokens),
            output_tokens=sum(tokens),
            output_squares=sum(map(mul, tokens, tokens)),
        )
        total.tools.update(dict.fromkeys(marks.tools, count))
    _add(session, rollout_hours, {key: total.counts for key, total in totals.items()})
    by_tool = {
        (*group, tool, hour): Counter(chats=count)
        for (*group, hour), total in totals.items()
        for tool, count in total.tools.items()
    }
    _add(session, rollout_tools, by_tool)


def _add(session: Session, table: sa.Table, sums: dict[tuple[Any, ...], Counter[str]]) -> None:
    if not sums:
        return
    keys = [column.name for column in table.primary_key]
    names = [column.name for column in table.c if not column.primary_key]
    rows = [  # sorted, so that two writers lock rows in one order
        dict(zip(keys, key, strict=True)) | {name: sums[key][name] for name in names}
        for key in sorted(sums)
    ]
    add_to_sums(session, table, tuple(names), rows)


def expire(session: Session, before: datetime) -> None:
    for table in (rollout_hours, rollout_tools):
        session.connection().execute(table.delete().where(table.c.hour < before))


def side_totals(session: Session, route: str, version: str) -> dict[tuple[Side, str], SideTotals]:
    """By side and country, all the traffic while this version of a candidate was served."""

    def summed(table: sa.Table, groups: tuple[str, ...], names: tuple[str, ...]) -> list[Any]:
        by = [table.c[name] for name in groups]
        query = sa.select(*by, *(sa.func.sum(table.c[name]) for name in names)).group_by(*by)
        query = query.where(table.c.route == route, table.c.candidate == version)
        return list(session.connection().execute(query))

    totals: defaultdict[tuple[Side, str], SideTotals] = defaultdict(SideTotals)
    names = (*SIDE_COUNTS, *BUCKETS)
    for side, country, *sums in summed(rollout_hours, ("side", "country"), names):
        totals[side, country].counts.update(dict(zip(names, map(int, sums), strict=True)))
    for side, country, tool, chats in summed(
        rollout_tools, ("side", "country", "tool"), ("chats",)
    ):
        totals[side, country].tools[tool] = int(chats)
    return dict(totals)
