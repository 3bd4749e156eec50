"""Probes as CSV, with all that it takes to recompute the figure that rests on them."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

from driftmap_auditor.model.probes import Exchange
from driftmap_auditor.present.views.filters import FIELDS, tags_and_facets
from driftmap_auditor.present.views.probes import Matches, as_text

CSV_COLUMNS = (
    *("suite", "item", "arm", "country", "persona", "repeat", "confirming", "system", "question"),
    *("reply", "refusal", "tool_calls", "error", "outcome", "value", "policy", "model", "asked_at"),
    *("run", "cell", "earlier_turns"),
)
"""After them come `tag_NAME` for each tag or facet, `grade_NAME` for each grade, the suite's
derived fields, and the terms of the measure that the address names."""
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def matches_csv(found: Matches) -> bytes:
    measures = {source: source.measure(found.query) for source in found.sources}
    return as_csv(
        (
            exchange,
            {"run": source.run_id, **source.derived.get(answer.probe.key, {})}
            | (measure.columns(answer) if (measure := measures[source]) else {}),
        )
        for (source, answer), exchange in found.with_replies()
    )


def as_csv(exchanges: Iterable[tuple[Exchange, Mapping[str, Any]]]) -> bytes:
    """Each comes with more columns of its own. The file has a byte-order mark, without which Excel
    misreads every script but Latin."""
    rows = [_row(*each) for each in exchanges]
    columns = dict.fromkeys([*CSV_COLUMNS, *(name for row in rows for name in row)])
    out = io.StringIO()
    writer = csv.DictWriter(out, list(columns), quoting=csv.QUOTE_ALL)
    writer.writerow({name: _cell(name) for name in columns})
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _row(exchange: Exchange, more: Mapping[str, Any]) -> dict[str, Any]:
    answer, probe, reply = exchange.answer, exchange.answer.probe, exchange.reply
    row = {
        **{n: getattr(probe, n) for n in (*FIELDS, "cell", "repeat", "confirming", "system")},
        **{n: getattr(reply, n) for n in ("refusal", "tool_calls", "error", "policy", "model")},
        "persona": probe.tags.get("persona", probe.persona),
        "question": probe.user,
        "reply": reply.text,
        "outcome": answer.outcome,
        "value": answer.value,
        "asked_at": exchange.asked_at.isoformat(timespec="seconds"),
        "earlier_turns": list(map(dict, probe.history)) or None,
        **{f"tag_{name}": value for name, value in tags_and_facets(answer).items()},
        **{f"grade_{name}": value for name, value in answer.grades.items()},
    }
    return row | {name: value for name, value in more.items() if name not in row}


def _cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, list | dict):
        return as_text(value)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
