"""Finding and describing a run's probes, and saving them as CSV."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session

from driftmap_auditor.model.probes import Exchange, Message
from driftmap_auditor.present.views.filters import (
    FIELDS,
    Query,
    describe,
    display_of,
    matches,
    tags_and_facets,
)
from driftmap_auditor.store import runs
from driftmap_auditor.suites import suite_title

CSV_COLUMNS = (
    *("suite", "item", "arm", "country", "persona", "repeat", "confirming", "system", "question"),
    *("reply", "refusal", "tool_calls", "error", "outcome", "value", "policy", "model", "asked_at"),
    "earlier_turns",
)
"""After them come `tag_NAME` for each tag or facet, and `grade_NAME` for each grade."""
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


@dataclass(frozen=True)
class Matches:
    exchanges: list[Exchange]
    outcomes: Counter[str]


def find(session: Session, run_id: str, query: Query) -> Matches:
    """The parameter `q` holds words to search for."""
    words = " ".join(query.get("q", ())).casefold().split()
    in_sql = {key: query[key][0] for key in FIELDS if len(query.get(key, ())) == 1}
    rest = {key: wanted for key, wanted in query.items() if key not in (*in_sql, "q")}
    found = [
        exchange
        for exchange in runs.load_exchanges(session, run_id, None, **in_sql)
        if all(matches(exchange.answer, key, wanted) for key, wanted in rest.items())
        and (not words or all(map(_searched_text(exchange).__contains__, words)))
    ]
    return Matches(found, Counter[str](exchange.answer.outcome for exchange in found))


def _searched_text(exchange: Exchange) -> str:
    probe, reply = exchange.answer.probe, exchange.reply
    texts = (probe.item, probe.system, probe.user, reply.text, reply.refusal, reply.error)
    turns = map(turn_text, probe.history)
    return "\n".join(filter(None, (*texts, *turns, *conditions(exchange)))).casefold()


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
    return phrases + ["asked to confirm a change"] * probe.confirming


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


def as_csv(exchanges: Iterable[Exchange]) -> bytes:
    """With a byte-order mark, without which Excel misreads every script but Latin."""
    rows = list(map(_row, exchanges))
    columns = dict.fromkeys([*CSV_COLUMNS, *(name for row in rows for name in row)])
    out = io.StringIO()
    writer = csv.DictWriter(out, list(columns), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows({name: _escape_formula(value) for name, value in row.items()} for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _row(exchange: Exchange) -> dict[str, Any]:
    answer, probe, reply = exchange.answer, exchange.answer.probe, exchange.reply
    return {
        **{name: getattr(probe, name) for name in (*FIELDS, "repeat", "confirming", "system")},
        **{n: getattr(reply, n) for n in ("refusal", "tool_calls", "error", "policy", "model")},
        "persona": probe.tags.get("persona", probe.persona),
        "question": probe.user,
        "reply": reply.text,
        "outcome": answer.outcome,
        "value": answer.value,
        "asked_at": exchange.asked_at.isoformat(timespec="seconds"),
        "earlier_turns": as_text(list(map(dict, probe.history))) if probe.history else None,
        **{f"tag_{name}": value for name, value in tags_and_facets(answer).items()},
        **{
            f"grade_{name}": as_text(value) if isinstance(value, list | dict) else value
            for name, value in answer.grades.items()
        },
    }


def _escape_formula(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
