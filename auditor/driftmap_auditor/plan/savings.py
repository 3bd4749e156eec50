"""What an audit leaves out to save calls: repeats that never vary, and countries that can wait."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any, Self

from sqlmodel import Session, col, select

from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.model.runs import FULL_BASELINE
from driftmap_auditor.model.words import listed
from driftmap_auditor.store.runs import cell_hash, load_text
from driftmap_auditor.suites import get_suite
from driftmap_core.countries import countries
from driftmap_core.store import Store
from driftmap_core.store.tables.drift import Series, SeriesKind, Tally
from driftmap_core.store.tables.runs import Run

MIN_SAME_REPLIES = 24
"""In a row, before a cell counts as one on which the bot never varies."""
MAX_TALLIES = 300  # that are searched for them


@dataclass(frozen=True)
class Savings:
    """Stored with the run, since the audits that it was chosen from do not stay the latest."""

    waiting: dict[str, list[str]] = field(default_factory=dict)
    """By suite, the countries whose turn it is not."""
    once: dict[str, list[str]] = field(default_factory=dict)
    """By suite, the hashes of the cells that are not repeated."""

    def to_json(self) -> dict[str, Any] | None:
        return asdict(self) if self.waiting or self.once else None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> Self:
        return cls(**stored or {})

    def apply(self, suite: str, plan: Plan, scope: Scope) -> Plan:
        """Gets the suite's plan for the whole scope."""
        if waiting := self.waiting.get(suite):
            rest = [country for country in scope.countries if country not in waiting]
            turn = get_suite(suite).plan(replace(scope, countries=rest))
            asked = {probe.cell for probe in turn.probes}
            plan = replace(turn, waiting=[p for p in plan.probes if p.cell not in asked])
        if once := set(self.once.get(suite, ())):
            kept = [p for p in plan.probes if not p.repeat or cell_hash(p) not in once]
            plan = replace(plan, probes=kept)
        return plan

    def notes(self) -> list[str]:
        return [
            f"Countries take turns on {suite}, and this audit did not measure "
            f"{listed([countries()[code].name for code in waiting])}; see `countries_per_audit`."
            for suite, waiting in self.waiting.items()
        ]


def choose_savings(
    store: Store, route: str, scope: Scope, plans: Mapping[str, Plan], in_turns: bool
) -> Savings:
    savings = Savings()
    with store.session() as session:
        for name, plan in plans.items():
            suite = get_suite(name)
            takes_turns = in_turns and suite.asks_each_country
            if takes_turns and (waiting := _waiting(session, route, name, scope)):
                savings.waiting[name] = waiting
            if suite.repeats_are_optional and (once := _same(session, route, name, scope, plan)):
                savings.once[name] = once
    return savings


def usual_savings(now: Savings, scope: Scope, suites: Iterable[str]) -> Savings:
    """Those of a scheduled audit once every baseline is full, for forecasts."""
    waiting = sorted(scope.countries)[_turn_size(scope) :]
    in_turns = [name for name in suites if waiting and get_suite(name).asks_each_country]
    return Savings(dict.fromkeys(in_turns, waiting), now.once)


def _turn_size(scope: Scope) -> int:
    turns = math.ceil(len(scope.countries) / scope.options.countries_per_audit)
    return math.ceil(len(scope.countries) / turns)


def _waiting(session: Session, route: str, suite: str, scope: Scope) -> list[str]:
    """The turn goes to those measured longest ago. No country waits while the suite has drift,
    nor one that has a breach or whose baseline is not full."""
    query = select(Series).where(Series.route == route, Series.suite == suite)
    rows = session.exec(query.where(Series.profile == scope.profile, Series.routine)).all()
    if any(row.standing and row.kind != SeriesKind.LIMIT for row in rows):
        return []
    measures = [row for row in rows if row.kind == SeriesKind.MEASURE]
    needed = {row.country for row in rows if row.standing}
    needed |= {row.country for row in measures if len(row.baseline) < FULL_BASELINE}
    seen: dict[str, datetime] = {
        row.country: row.seen_at for row in measures if row.country and row.country not in needed
    }
    in_order = sorted(seen.keys() & set(scope.countries), key=lambda code: (seen[code], code))
    return sorted(in_order[_turn_size(scope) :])


def _same(session: Session, route: str, suite: str, scope: Scope, plan: Plan) -> list[str]:
    """The repeated cells whose latest replies all fell in one class. One other reply, planned or
    confirming, brings the repeats back."""
    open_cells = {cell_hash(probe) for probe in plan.probes if probe.repeat == 1}
    query = (
        select(Tally)
        .join(Run, col(Run.id) == Tally.run_id)
        .where(Tally.route == route, Tally.suite == suite, Run.profile == scope.profile)
        .order_by(col(Tally.at).desc(), col(Tally.revision).desc())
    )
    cells = cache(lambda text: load_text(session, text).split())
    replies: dict[str, str] = defaultdict(str)
    same, runs = [], set()
    for tally in session.exec(query.limit(MAX_TALLIES)) if open_cells else ():
        if tally.run_id in runs:
            continue
        runs.add(tally.run_id)
        for cell, marks in _marks(tally, cells(tally.cells)).items():
            if cell in open_cells:
                replies[cell] += marks
                if len(set(replies[cell])) > 1:
                    open_cells.remove(cell)
                elif len(replies[cell]) >= MIN_SAME_REPLIES and len(runs) >= FULL_BASELINE:
                    open_cells.remove(cell)
                    same.append(cell)
        if not open_cells:
            break
    return sorted(same)


def _marks(tally: Tally, cells: Sequence[str]) -> dict[str, str]:
    sides = [tally.marks, *([tally.confirming["marks"]] if tally.confirming else [])]
    words = zip(*(side.split(" ") for side in sides), strict=True)
    return dict(zip(cells, map("".join, words), strict=True))
