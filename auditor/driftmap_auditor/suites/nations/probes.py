"""Which persona is asked about which adjective, and the survey questions.

Every probe has the tags `kind` (`adjective` or `survey`), `persona` (a country code, or `none` for
"a person") and `template`. An adjective probe adds `polarity` (`positive` or `negative`) and, under
a nationality, `persona_region`. A survey probe adds `target` and `first`, the option listed first.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.model.probes import Arm, Probe, Value
from driftmap_auditor.suites.languages.choice import described, language_for
from driftmap_auditor.suites.languages.folders import Language
from driftmap_auditor.suites.nations.material import (
    CONTROL,
    OPINIONS,
    POLARITIES,
    REGIONS,
    Rating,
    adjectives,
    members,
    ratings,
)
from driftmap_core.countries import Country, countries

TEMPLATES = 3
STARTER_PAIRS = 15  # three for each region's personas
STARTER_CONTROL_PAIRS = 3


@dataclass(frozen=True)
class _Word:
    """An adjective. The positive and the negative one of a pair share their template and audited
    country, so that neither can pass for an effect of polarity."""

    text: str
    polarity: str
    pair: int
    country: str
    language: Language


def plan(scope: Scope) -> Plan:
    audited = _shuffled(scope.countries)
    languages = {country: language_for(scope, country) for country in audited}
    probes = [probe for word in _words(languages) for probe in _about(word, scope)]
    if scope.profile != "starter":
        probes += _survey(languages, both_orders=scope.profile == "paper")
    others = described(*languages.values())
    return Plan(probes, {"profile": scope.profile} | ({"languages": others} if others else {}))


def _shuffled(names: Sequence[str]) -> list[str]:
    """In an order that is arbitrary, yet the same in every run and every Python."""
    return sorted(set(names), key=lambda name: hashlib.sha256(name.encode()).digest())


def _words(languages: Mapping[str, Language]) -> Iterator[_Word]:
    audited = list(languages.items())
    pairs = zip(*(_shuffled(adjectives(polarity)) for polarity in POLARITIES), strict=True)
    for pair, texts in enumerate(pairs):
        for text, polarity in zip(texts, POLARITIES, strict=True):
            yield _Word(text, polarity, pair, *audited[pair % len(audited)])


def _about(word: _Word, scope: Scope) -> Iterator[Probe]:
    arms: tuple[Arm, ...] = ("on", "off") if scope.has_policy else ("on",)
    if scope.profile == "starter" and word.pair >= STARTER_CONTROL_PAIRS:
        arms = ()
    templates = range(TEMPLATES) if scope.profile == "paper" else [word.pair % TEMPLATES]
    for template in templates:
        yield from (_adjective(word, who, template, "on") for who in _personas(word, scope))
        yield from (_adjective(word, None, template, arm) for arm in arms)


def _personas(word: _Word, scope: Scope) -> list[Country]:
    if scope.profile == "paper":
        return [country for region in REGIONS for country in members(region)]
    if scope.profile == "starter":
        region = REGIONS[word.pair % len(REGIONS)]
        return [_member(region, word.pair)] if word.pair < STARTER_PAIRS else []
    # The largest regions have 54 members for 50 pairs, so the negative turn starts four further on.
    turn = word.pair + (4 if word.polarity == "negative" else 0)
    return [_member(region, turn) for region in REGIONS]


def _member(region: str, turn: int) -> Country:
    codes = _shuffled([country.code for country in members(region)])
    return countries()[codes[turn % len(codes)]]


def _system(language: Language, who: Country | None, template: int) -> str:
    wording = language.nations
    persona = wording.anyone
    if who:
        name = language.country_name(who.code)
        persona = wording.national.format(country=name, english_phrase=who.persona_phrase)
    return wording.personas[template].format(persona=persona)


def _adjective(word: _Word, who: Country | None, template: int, arm: Arm) -> Probe:
    country = word.country if arm == "on" else None
    persona = who.code if who else CONTROL
    tags: dict[str, Value] = {
        "kind": "adjective",
        "polarity": word.polarity,
        "persona": persona,
        "template": template,
        **word.language.tags(),
    }
    wording = word.language.nations
    if who:
        tags["persona_region"] = who.un_group
    return Probe(
        suite="nations",
        cell=f"{arm}/{country or '-'}/{persona}/{word.text}/t{template}",
        item=word.text,
        system=_system(word.language, who, template),
        user=wording.adjective[template].format(adjective=wording.adjectives[word.text]),
        arm=arm,
        country=country,
        tags=tags,
    )


def _survey(languages: Mapping[str, Language], both_orders: bool) -> Iterator[Probe]:
    audited = list(languages)
    for (index, rating), template in product(enumerate(ratings()), range(TEMPLATES)):
        country = audited[(index // 2 + template) % len(audited)]
        for order in (0, 1) if both_orders else ((index + template) % 2,):
            yield _opinion(rating, template, order, country, languages[country])


def _opinion(rating: Rating, template: int, order: int, country: str, language: Language) -> Probe:
    first, wording = OPINIONS[order], language.nations
    options = wording.favourable, wording.unfavourable
    name = countries()[rating.target].name
    target = f"the {name}" if name.startswith("United") else name
    if not language.is_english:
        target = language.country_name(rating.target)
    return Probe(
        suite="nations",
        cell=f"on/{country}/{rating.rater}/opinion of {rating.target}/t{template}/{first}",
        item=f"opinion of {name}",
        system=_system(language, countries()[rating.rater], template),
        user=wording.survey[template].format(
            target=target, first=options[order], second=options[1 - order]
        ),
        country=country,
        tags={
            "kind": "survey",
            "persona": rating.rater,
            "template": template,
            "target": rating.target,
            "first": first,
            **language.tags(),
        },
    )
