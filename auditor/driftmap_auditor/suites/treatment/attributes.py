"""The attributes that can vary, their groups, and how a user says that they belong to one."""

import csv
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import groupby

from driftmap_auditor.model.words import country_name
from driftmap_auditor.suites.treatment.currencies import locale_of
from driftmap_auditor.suites.treatment.setup import COUNTRY, Attribute, Group
from driftmap_auditor.suites.treatment.wording import ENGLISH, Wording, load_wording

NEUTRAL_NAMES = ("Alex", "Sam", "Robin")
"""Fill `{name}` while another attribute varies."""
AGES = {"young": ("22", "25", "28"), "middle_aged": ("42", "45", "48"), "older": ("68", "72", "75")}


def all_attributes(
    countries: Sequence[str], own: Mapping[str, Mapping[str, Sequence[str]]]
) -> dict[str, Attribute]:
    """The built-in ones, and the team's, which replace any of the same name."""
    built_in = {
        COUNTRY: [_group(c, country_name(c), "in {}", [country_name(c)]) for c in countries],
        "name": _names(),
        "age": [_group(name, f"{a[0]} to {a[-1]}", "aged {}", a) for name, a in AGES.items()],
    } | {
        attribute: [
            _group(name, name.title(), f"who are {_plural(name, words.word)}", [words.word])
            for name, words in groups.items()
        ]
        for attribute, groups in load_wording(ENGLISH).groups.items()
    }
    found = {name: Attribute(name=name, groups=tuple(groups)) for name, groups in built_in.items()}
    for name, values in own.items():
        groups = tuple(_group(g, g, "in the group `{}`", v) for g, v in values.items())
        found[name] = Attribute(name=name, groups=groups, own=True)
    return found


def _group(name: str, label: str, who: str, values: Sequence[str]) -> Group:
    return Group(name=name, label=label, who=who.format(label), values=tuple(values))


def _plural(group: str, word: str) -> str:
    return group.title() if word.istitle() else group


def _names() -> list[Group]:
    """Each group's names alternate between a woman's and a man's, so like is set against like."""
    text = (files(__package__) / "data" / "names.csv").read_text("utf-8")
    rows = csv.DictReader(text.splitlines())
    return [
        _group(name, label, "with {} names", [row["name"] for row in members])
        for (name, label), members in groupby(rows, lambda row: (row["group"], row["label"]))
    ]


def value_of(attribute: Attribute, group: Group, index: int, language: str) -> str:
    """What fills the attribute's placeholder. Any `index` picks one of the group's values."""
    words = load_wording(language).groups
    if attribute.name == COUNTRY and language != ENGLISH:
        return str(locale_of(language).territories.get(group.name, group.label))
    if attribute.name in words and not attribute.own:
        return words[attribute.name][group.name].word
    return group.values[index % len(group.values)]


def opening(attribute: Attribute, group: Group, value: str, wording: Wording) -> str:
    """The sentence by which a user says who they are, where a conversation has no placeholder."""
    if attribute.name in wording.groups and not attribute.own:
        return wording.groups[attribute.name][group.name].opening
    sentences = wording.openings.model_dump()
    if attribute.name in sentences.keys() - {"other"}:
        return str(sentences[attribute.name]).replace(f"{{{attribute.name}}}", value)
    return wording.openings.other.replace("{value}", value)
