"""Selects and counts a run's probes by the parameters of an address, without their replies."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session

from driftmap_auditor.compare.statistics.design import ROUNDS as ALL_ROUNDS
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.model.filters import Derived
from driftmap_auditor.model.plans import Context, Plan
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.verdicts import FRESH_TAG
from driftmap_auditor.present.views.filters import (
    ALSO,
    MEASURE,
    NAVIGATION,
    PAIRED,
    REPLIES,
    ROUNDS,
    SEARCH,
    SHARED,
    Query,
    display_of,
    values_of,
)
from driftmap_auditor.present.views.measure_probes import MeasureProbes, find_measure
from driftmap_auditor.store import runs
from driftmap_auditor.suites import find_suite
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.runs import Run

KEPT_SUITES = 12  # in memory: enough for two runs side by side
KEPT_COUNTS = 8192
_NO_VALUES = (*NAVIGATION, ALSO, MEASURE, ROUNDS, REPLIES, SHARED, PAIRED, SEARCH)


class SuiteProbes:
    """One suite's probes in one run, indexed by each parameter that is asked about."""

    def __init__(self, run: Run, suite: str, answers: Sequence[Answer], context: Context) -> None:
        self.run_id, self.suite, self.answers, self._context = run.id, suite, answers, context
        self._profile, self._is_tuning = run.profile, run.kind == RunKind.TUNE
        self._planned = [answer for answer in answers if not answer.probe.confirming]
        self._indexes: dict[str, dict[str, set[int]]] = {}

    @cached_property
    def derived(self) -> Derived:
        """A tuning run mixes its candidates' answers, and has figures only for its objective."""
        suite = find_suite(self.suite)
        if not (suite and self._planned) or (self._is_tuning and not suite.objective):
            return {}
        return suite.probe_display.derived(self._planned, self._context)

    @cached_property
    def _design(self) -> Design | None:
        if self._is_tuning or not (find_suite(self.suite) and self._planned):
            return None
        plan = Plan([answer.probe for answer in self._planned], self._context)
        return Design(self.suite, plan, self._profile, Audit())

    def measure(self, query: Query) -> MeasureProbes | None:
        if not (query.get(MEASURE) and self._design):
            return None
        return find_measure(self._design, query[MEASURE][0])

    def index(self, key: str) -> Mapping[str, set[int]]:
        """By value, the places in `answers` that have it."""
        if key not in self._indexes:
            index = defaultdict(set)
            for place, answer in enumerate(self.answers):
                for value in values_of(answer, key, self.derived.get(answer.probe.key, {})):
                    index[value].add(place)
            if not index:  # any address can name a key, so unknown ones are not kept
                return {}
            self._indexes[key] = dict(index)
        return self._indexes[key]

    def select(self, query: Query) -> list[Answer]:
        places = set(range(len(self.answers)))
        for key, wanted in value_filters(query):
            index = self.index(key)
            places &= set().union(*(index.get(value, ()) for value in wanted))
        if MEASURE in query and FRESH_TAG not in query:  # a fresh batch has cells of its own
            measure, rounds = self.measure(query), _rounds(query)
            places = {p for p in places if measure and measure.includes(self.answers[p], rounds)}
        for key in query.get(PAIRED, ()):
            places = self._paired(places, key)
        return [self.answers[place] for place in sorted(places)]

    def counted(self, query: Query) -> list[Answer]:
        """Those selected that add to the query's measure."""
        measure = self.measure(query)
        return [answer for answer in self.select(query) if measure and measure.counts(answer)]

    def _paired(self, places: set[int], key: str) -> set[int]:
        sides = defaultdict(set)
        for value, having in self.index(key).items():
            for place in having & places:
                sides[self.answers[place].probe.item].add(value)
        return {place for place in places if len(sides[self.answers[place].probe.item]) > 1}

    def item_label(self, item: str) -> str | None:
        places = self.index("item").get(item)
        return (
            display_of(self.suite).item_label(self.answers[min(places)].probe) if places else None
        )


def value_filters(query: Query) -> Iterator[tuple[str, Sequence[str]]]:
    """The parameters that select by a probe's own values. Outcomes are joined by commas."""
    for key, wanted in query.items():
        if key not in _NO_VALUES:
            yield key, ",".join(wanted).split(",") if key == "outcome" else wanted


def _rounds(query: Query) -> int:
    known = {str(number): number for number in range(ALL_ROUNDS)}
    return known.get(query[ROUNDS][0], -1) if ROUNDS in query else ALL_ROUNDS


class Selected(NamedTuple):
    source: SuiteProbes
    answer: Answer


class _Source(NamedTuple):
    """The arguments of `_load`."""

    engine: sa.Engine
    run_id: str
    suite: str
    version: tuple[Any, ...]


class Selector:
    """For one drawing of a page. What it loads and counts is kept until the run changes."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.engine = session.get_bind().engine
        self._runs: dict[str, list[_Source]] = {}

    def sources(self, run_id: str, query: Query) -> list[SuiteProbes]:
        """Those of the runs and suites that the query names."""
        return [_load(*source) for source in self._named(run_id, query)]

    def select(self, run_id: str, query: Query) -> list[Selected]:
        """Words to search for are left to `probes.find`, which reads the replies."""
        sources, query = self.sources(run_id, query), self._with_rounds(run_id, query)
        return [
            Selected(source, answer)
            for source in sources
            for answer in _select(source, query, self._others(query))
        ]

    def count(self, run_id: str, query: Query) -> int:
        frozen = tuple((key, tuple(each)) for key, each in self._with_rounds(run_id, query).items())
        others = self._others(query)
        return sum(_count(source, frozen, others) for source in self._named(run_id, query))

    def rounds_used(self, run_id: str, query: Query) -> int | None:
        """The rounds of confirmation with which the query's measure has its `REPLIES`."""
        whole = {key: query[key] for key in ("suite", MEASURE, ALSO) if key in query}
        for rounds in range(ALL_ROUNDS):
            if str(self.count(run_id, whole | {ROUNDS: [str(rounds)]})) in query[REPLIES]:
                return rounds
        return None

    def _with_rounds(self, run_id: str, query: Query) -> Query:
        """A value that is no round selects nothing."""
        if REPLIES not in query:
            return query
        return {**query, ROUNDS: [str(self.rounds_used(run_id, query))]}

    def _others(self, query: Query) -> tuple[_Source, ...]:
        return tuple(
            source for each in query.get(SHARED, ()) for source in self._named(each, query)
        )

    def _named(self, run_id: str, query: Query) -> list[_Source]:
        return [
            source
            for each in dict.fromkeys([*query.get(ALSO, ()), run_id])
            for source in self._suites(each)
            if source.suite in query.get("suite", [source.suite])
        ]

    def _suites(self, run_id: str) -> list[_Source]:
        if run_id not in self._runs:
            if (run := self._session.get(Run, run_id)) is None:
                return []
            version = runs.next_revision(self._session, run_id), run.updated_at, run.calls
            self._runs[run_id] = [
                _Source(self.engine, run_id, suite, (*version, bool(find_suite(suite))))
                for suite in sorted({*run.suites, *run.contexts})
            ]
        return self._runs[run_id]


def _select(probes: SuiteProbes, query: Query, others: Sequence[_Source]) -> list[Answer]:
    if SHARED not in query:
        return probes.select(query)
    whole = {MEASURE: query.get(MEASURE, ()), "confirming": ["no"]}
    cells = {answer.probe.cell for other in others for answer in _load(*other).counted(whole)}
    return [answer for answer in probes.counted(query) if answer.probe.cell in cells]


@lru_cache(maxsize=KEPT_COUNTS)
def _count(
    source: _Source, query: tuple[tuple[str, tuple[str, ...]], ...], others: tuple[_Source, ...]
) -> int:
    return len(_select(_load(*source), dict(query), others))


@lru_cache(maxsize=KEPT_SUITES)
def _load(engine: sa.Engine, run_id: str, suite: str, version: tuple[Any, ...]) -> SuiteProbes:
    with Session(engine) as session:
        run = session.get_one(Run, run_id)
        answers = [each.answer for each in runs.load_exchanges(session, run_id, suite=suite)]
        return SuiteProbes(run, suite, answers, runs.load_contexts(session, run).get(suite, {}))
