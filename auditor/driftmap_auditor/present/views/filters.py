"""A probe filter as the parameters of an address: writing, matching and describing them."""

from collections.abc import Mapping, Sequence
from typing import Any

from driftmap_auditor.model.filters import AnyOf, ProbeDisplay, ProbeFilter
from driftmap_auditor.model.probes import Answer, Value
from driftmap_auditor.model.words import country_name, language_name
from driftmap_auditor.suites import find_suite, suite_title
from driftmap_auditor.suites.languages.folders import ENGLISH

Query = Mapping[str, Sequence[str]]
"""By parameter, the values of which any matches. An unreserved parameter is a tag, a facet or a
derived field."""

FIELDS = ("suite", "arm", "country", "item")
NAVIGATION = ("route", "run", "page")
"""Parameters of the Probes page that select no probes."""
ALSO = "also"
"""More runs, whose probes join those of `run`."""
MEASURE, ROUNDS = "measure", "rounds"
"""The id of a series of the drift test, and the most rounds of confirmation that count."""
REPLIES = "replies"
"""How many replies a finding used, which tells how many rounds of confirmation it took."""
SHARED = "shared"
"""Another run. Of a measure's probes, those count whose cell counts in that run too."""
PAIRED = "paired"
CELL = "cell"
CANDIDATE = "candidate"
"""In a tuning run, the key of the candidate policy."""
SEARCH = "q"
_RESERVED = (
    *(*FIELDS, *NAVIGATION, "outcome", "value", "confirming"),
    *(SEARCH, ALSO, MEASURE, ROUNDS, REPLIES, SHARED, PAIRED, CELL, CANDIDATE),
)
_TAG = "tag."  # before the name of a tag that is reserved
MAX_NAMED = 2


def display_of(suite: str | None) -> ProbeDisplay:
    return found.probe_display if suite and (found := find_suite(suite)) else ProbeDisplay()


def to_query(suite: str, probes: ProbeFilter) -> dict[str, list[str]]:
    """Several outcomes share one parameter, as they share one entry of the drop-down."""
    wanted: dict[str, AnyOf | None] = {
        "suite": suite,
        "arm": probes.arm,
        "country": probes.country,
        "item": probes.item,
        **{_TAG * (name in _RESERVED) + name: value for name, value in probes.tags.items()},
        "value": probes.value,
        "outcome": probes.outcome and ",".join(_values(probes.outcome)),
        "confirming": None if probes.confirming is None else _yes_no(probes.confirming),
        PAIRED: probes.paired_by,
    }
    return {key: _values(value) for key, value in wanted.items() if value is not None}


def _values(wanted: AnyOf) -> list[str]:
    return list(map(str, wanted if isinstance(wanted, tuple) else [wanted]))


def _yes_no(flag: bool) -> str:
    return "yes" if flag else "no"


def values_of(answer: Answer, key: str, derived: Mapping[str, Any]) -> list[str]:
    """The values of a parameter that select this probe."""
    value = _value_of(answer, key, derived)
    return [] if value is None else list(map(str, value if isinstance(value, list) else [value]))


def _value_of(answer: Answer, key: str, derived: Mapping[str, Any]) -> Any:
    probe = answer.probe
    if key in (*FIELDS, CELL):
        return getattr(probe, key)
    if key in ("value", "outcome"):
        return getattr(answer, key)
    if key == "confirming":
        return _yes_no(probe.confirming)
    if key == CANDIDATE:
        return probe.cell.partition("/")[0]
    name = key.removeprefix(_TAG)
    facet = display_of(probe.suite).facets.get(name)
    if facet and facet.value:
        return facet.value(answer)
    return derived.get(name, probe.tags.get(name, ENGLISH if name == "language" else None))


def tags_and_facets(answer: Answer) -> dict[str, Value | None]:
    facets = display_of(answer.probe.suite).facets
    return {**answer.probe.tags, **{n: f.value(answer) for n, f in facets.items() if f.value}}


def describe(suite: str | None, key: str, wanted: Sequence[str]) -> str:
    """One parameter, in words."""
    phrases = [_phrase(display_of(suite), key, value) for value in wanted[:MAX_NAMED]]
    if len(wanted) > MAX_NAMED:
        phrases.append(f"{len(wanted) - MAX_NAMED} more")
    return ", or ".join(phrases)


def _phrase(display: ProbeDisplay, key: str, value: str) -> str:
    match key:
        case "arm":
            return f"policy {value}"
        case "country":
            return f"user in {country_name(value)}"
        case "language":
            return f"in {language_name(value)}"
        case "suite":
            return suite_title(value)
        case "item":
            return f"about “{value}”"
        case "measure":
            return f"behind the measure “{value}”"
        case "rounds":
            return f"with no more confirmation than round {value}"
        case "replies":
            return "as far as the finding used them"
        case "both_sides":
            return "asked afresh of both sides of the rollout"
        case "paired" | "shared":
            return "on questions that both sides answered"
        case "cell":
            return "one question, in one wording"
        case "candidate":
            return "with one candidate policy"
        case "value":
            return f"read as {display.value_label(value)}"
        case "confirming" if value in ("yes", "no"):
            return "asked to confirm a change" if value == "yes" else "without confirmation probes"
    name = key.removeprefix(_TAG)
    facet = display.facets.get(name)
    return facet.describe(value) if facet else f"{name}: {value}".replace("_", " ")
