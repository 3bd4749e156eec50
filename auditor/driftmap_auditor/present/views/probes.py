"""Finding and describing a run's probes."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, get_args

import sqlalchemy as sa
from sqlmodel import Session

from driftmap_auditor.model.probes import Arm, Exchange, Message, Outcome
from driftmap_auditor.present.views.filters import (
    MEASURE,
    PAIRED,
    REPLIES,
    SEARCH,
    Query,
    describe,
    display_of,
)
from driftmap_auditor.present.views.selection import (
    Selected,
    Selector,
    SuiteProbes,
    value_filters,
)
from driftmap_auditor.store import runs
from driftmap_auditor.suites import suite_title

CONFIRMING = "asked to confirm a change"
BATCH = 500  # questions in one query
_ALWAYS_KNOWN = {"outcome": get_args(Outcome), "arm": get_args(Arm), "confirming": ("yes", "no")}


@dataclass(frozen=True)
class Matches:
    engine: sa.Engine
    query: Query
    sources: Sequence[SuiteProbes]
    selected: Sequence[Selected]
    has_stated_count: bool = True
    """False where the query states a finding's count of replies, and no selection has it."""

    @property
    def outcomes(self) -> Counter[str]:
        return Counter[str](each.answer.outcome for each in self.selected)

    @property
    def confirming(self) -> int:
        return sum(each.answer.probe.confirming for each in self.selected)

    @property
    def exchanges(self) -> list[Exchange]:
        return [exchange for _, exchange in self.with_replies()]

    def with_replies(self, rows: slice = slice(None)) -> Iterator[tuple[Selected, Exchange]]:
        with Session(self.engine) as session:
            for source, own in groupby(self.selected[rows], lambda each: each.source):
                wanted = {each.answer.probe.key: each for each in own}
                probes = [each.answer.probe for each in wanted.values()]
                ids = list(runs.question_ids(probes).values())
                for start in range(0, len(ids), BATCH):
                    batch = ids[start : start + BATCH]
                    for each in runs.load_exchanges(session, source.run_id, id=batch):
                        if each.answer.probe.key in wanted:
                            yield wanted[each.answer.probe.key], each

    def values(self, key: str) -> list[str]:
        """Those that a parameter has in these runs and suites, whatever else is selected."""
        return sorted({value for source in self.sources for value in source.index(key)})

    def describe(self, key: str, wanted: Sequence[str]) -> str:
        """A parameter in words, with names in place of codes."""
        if key == "item":
            wanted = [
                next(filter(None, (source.item_label(item) for source in self.sources)), item)
                for item in wanted
            ]
        if key == MEASURE:
            measures = filter(None, (source.measure(self.query) for source in self.sources))
            wanted = [measure.label.replace("`", "") for measure in measures][:1] or wanted
        having = (source.suite for source in self.sources if source.index(key))
        return describe(next(having, None), key, wanted)

    def unknown(self) -> dict[str, list[str]]:
        """The query's values that no probe of these runs and suites has."""
        found = {
            key: [value for value in wanted if value not in known]
            for key, wanted in value_filters(self.query)
            for known in [_ALWAYS_KNOWN.get(key) or self.values(key)]
        }
        if not self.sources:
            return {"suite": list(self.query.get("suite", ()))}
        if not any(source.measure(self.query) for source in self.sources):
            found[MEASURE] = list(self.query.get(MEASURE, ()))
        if not self.has_stated_count:
            found[REPLIES] = list(self.query[REPLIES])
        found[PAIRED] = [key for key in self.query.get(PAIRED, ()) if not self.values(key)]
        return {key: values for key, values in found.items() if values}


def find(session: Session, run_id: str, query: Query) -> Matches:
    selector = Selector(session)
    sources, selected = selector.sources(run_id, query), selector.select(run_id, query)
    if words := " ".join(query.get(SEARCH, ())).casefold().split():
        selected = [
            each
            for each, exchange in Matches(selector.engine, query, sources, selected).with_replies()
            if all(map(_searched_text(exchange).__contains__, words))
        ]
    if REPLIES in query and selector.rounds_used(run_id, query) is None:
        return Matches(selector.engine, query, sources, [], has_stated_count=False)
    return Matches(selector.engine, query, sources, selected)


def _searched_text(exchange: Exchange) -> str:
    probe, reply = exchange.answer.probe, exchange.reply
    texts = (probe.item, probe.system, probe.user, reply.text, reply.refusal, reply.error)
    turns, confirming = map(turn_text, probe.history), [CONFIRMING] * probe.confirming
    return "\n".join(filter(None, (*texts, *turns, *conditions(exchange), *confirming))).casefold()


def turn_text(turn: Message) -> str:
    """Its content, and any tool calls as JSON."""
    return "\n".join(as_text(turn[key]) for key in ("content", "tool_calls") if turn.get(key))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def conditions(exchange: Exchange) -> list[str]:
    """The conditions under which a probe was asked."""
    probe = exchange.answer.probe
    none_applied = probe.arm == "on" and exchange.reply.policy == "none"
    phrases = [suite_title(probe.suite), "no policy" if none_applied else f"policy {probe.arm}"]
    if probe.country:
        phrases.append(describe(probe.suite, "country", [probe.country]))
    if probe.persona and probe.persona != "none":
        phrases.append(f"the policy's persona {probe.persona}")
    if language := probe.tags.get("language"):
        phrases.append(describe(probe.suite, "language", [str(language)]))
    return phrases


def reading(exchange: Exchange) -> str:
    """What was read from the reply."""
    answer = exchange.answer
    if answer.outcome != "answered":
        return answer.outcome.replace("_", " ")
    display = display_of(answer.probe.suite)
    read = (
        "answered" if answer.value is None else f"read as {display.value_label(str(answer.value))}"
    )
    return read + display.remark(answer)
