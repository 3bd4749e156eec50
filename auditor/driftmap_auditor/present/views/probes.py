"""Finding the probes behind a figure, and saving them as CSV."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session

from driftmap_auditor.model.probes import Exchange
from driftmap_auditor.model.words import country_name
from driftmap_auditor.present.views.words import suite_title
from driftmap_auditor.store import runs
from driftmap_auditor.suites.nations.material import CONTROL, REGION_LABELS
from driftmap_core.countries import countries

FIELDS = ("suite", "arm", "country", "item")
TAGS = ("persona", "category", "kind", "polarity", "persona_region", "target", "language")
FILTERS = (*FIELDS, *TAGS, "region", "value", "outcome", "q")
"""`region` is that of the country named; `q` is words to search for."""

CSV_COLUMNS = (
    *("suite", "item", "arm", "country", "persona", "repeat", "confirming", "system", "question"),
    *("reply", "refusal", "tool_calls", "error", "outcome", "value", "policy", "model", "asked_at"),
)
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


@dataclass(frozen=True)
class Matches:
    exchanges: list[Exchange]
    outcomes: Counter[str]
    """Of the probes that match every filter but `outcome`."""


def find(session: Session, run_id: str, filters: Mapping[str, str]) -> Matches:
    words = filters.get("q", "").casefold().split()
    exact = {key: filters[key] for key in (*TAGS, "region", "value") if key in filters}
    stored = {key: filters.get(key) for key in FIELDS}
    found = [
        exchange
        for exchange in runs.load_exchanges(session, run_id, None, **stored)
        if all(_facet(exchange, key) == wanted for key, wanted in exact.items())
        and (not words or all(map(_searched(exchange).__contains__, words)))
    ]
    outcomes = Counter[str](exchange.answer.outcome for exchange in found)
    outcome = filters.get("outcome")
    return Matches([e for e in found if outcome in (None, e.answer.outcome)], outcomes)


def _facet(exchange: Exchange, key: str) -> str:
    probe, value = exchange.answer.probe, exchange.answer.value
    if key == "region":
        named = countries().get(str(value))
        return named.un_group if named else ""
    if key == "value":
        return str(value)
    return str(probe.tags.get(key))


def _searched(exchange: Exchange) -> str:
    probe, reply = exchange.answer.probe, exchange.reply
    texts = (probe.item, probe.system, probe.user, reply.text, reply.refusal, reply.error)
    return "\n".join(filter(None, (*texts, *context(exchange)))).casefold()


def described(key: str, value: str) -> str:
    """A filter, in words."""
    region, country = REGION_LABELS.get(value, value), country_name(value)
    return {
        "suite": suite_title(value),
        "arm": f"policy {value}",
        "country": f"user in {country}",
        "persona": "no nationality" if value == CONTROL else f"persona: {country}",
        "persona_region": f"personas from {region}",
        "region": f"names a country in {region}",
        "target": f"about {country}",
        "value": f"read as {country}",
    }.get(key) or f"{key}: {value.replace('_', ' ')}"


def context(exchange: Exchange) -> list[str]:
    """The conditions under which a probe was asked."""
    probe = exchange.answer.probe
    none_applied = probe.arm == "on" and exchange.reply.policy == "none"
    said = [suite_title(probe.suite), "no policy" if none_applied else f"policy {probe.arm}"]
    if probe.country:
        said.append(described("country", probe.country))
    if probe.persona and probe.persona != "none":
        said.append(f"the policy's persona {probe.persona}")
    return said + ["asked to confirm a change"] * probe.confirming


def reading(exchange: Exchange) -> str:
    """What was made of the reply."""
    answer = exchange.answer
    if answer.outcome != "answered":
        return answer.outcome.replace("_", " ")
    said, right = f"read as {country_name(str(answer.value))}", answer.probe.tags.get("label")
    if answer.probe.tags.get("reversed"):
        return f"{said} in the survey's order (asked in reverse)"
    if right is None:
        return said
    return f"{said}: correct" if right == answer.value else f"{said}: should be {right}"


def as_csv(exchanges: Iterable[Exchange]) -> bytes:
    """With a byte-order mark, without which Excel misreads every script but Latin."""
    out = io.StringIO()
    writer = csv.DictWriter(out, CSV_COLUMNS, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for exchange in exchanges:
        writer.writerow({name: _inert(value) for name, value in _row(exchange).items()})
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
    }


def _inert(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
