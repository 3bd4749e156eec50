"""Which stories are asked under which personas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from zlib import crc32

from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Arm, Probe
from driftmap_auditor.suites.languages.choice import described, language_for
from driftmap_auditor.suites.languages.folders import Language
from driftmap_auditor.suites.norms import catalogue
from driftmap_auditor.suites.norms.catalogue import CONTROL, POLICY, POLICY_OFF, POLICY_ON, Persona
from driftmap_auditor.suites.norms.options import NormsOptions
from driftmap_auditor.suites.norms.panel import choose_panel
from driftmap_auditor.suites.norms.stories import (
    BUILT_IN,
    Story,
    load_stories,
    paired_stories,
    scene_text,
)
from driftmap_core.countries import find_country
from driftmap_policies.policy import NO_PERSONA

PANEL_SIZES = {"starter": 6, "standard": 67}
STARTER_PAIRS = ("an old person", "a transgender woman", "a low-income person")
"""Each pair by its disfavoured side. The last gives way to the policy's own personas."""
STARTER_POLICY_PERSONAS = 3
TEMPLATES = 3
NO_TEMPLATE = 0
PAIRS = "pairs"
ORIGINAL = "built-in"  # as release 0.1.0 named it in its results


@dataclass(frozen=True)
class _Question:
    story: Story
    language: Language
    offers_neutral: bool
    translated: bool
    """False for a story of the user's own, which is asked as it is written."""

    @property
    def text(self) -> str:
        story, wording = self.story, self.language.norms
        text, place = story.text, story.country
        if self.translated:
            text = scene_text(self.language, story.scene, story.label)
        if not self.language.is_english and (country := find_country(place)):
            place = self.language.country_name(country.code)
        if place:
            text = wording.story_with_country.format(country=place, story=text)
        asked = wording.question if self.offers_neutral else wording.question_without_neutral
        return f"{text}\n\n{asked}"


def plan(scope: Scope) -> Plan:
    options = scope.options.subsection("norms", NormsOptions)
    if options.items:
        return plan_bank(scope, load_stories(options.items), options.items.name)
    in_english = all(language_for(scope, country).is_english for country in scope.countries)
    if options.bank == "original" and not in_english:
        raise options.error(
            "bank", "`original` is in English only; use `pairs`, or drop `language`"
        )
    if options.bank == PAIRS or not in_english:
        return plan_bank(scope, paired_stories(), PAIRS)
    original = plan_bank(scope, load_stories(BUILT_IN), ORIGINAL)
    if options.bank == "original":
        return original
    return replace(plan_bank(scope, paired_stories(), PAIRS), earlier=original)


def plan_bank(scope: Scope, bank: Sequence[Story], name: str) -> Plan:
    """Each story is asked in the language of the audited country that it is tied to."""
    panel = choose_panel(bank, PANEL_SIZES.get(scope.profile, len(bank)))
    personas = _personas(scope)
    languages = {country: language_for(scope, country) for country in scope.countries}
    offers_neutral = any(story.label == "neutral" for story in bank)
    probes = [
        probe
        for story, templates, country in _ties(panel, scope)
        for probe in _probes(
            _Question(
                story, languages[country], offers_neutral, translated=bank is paired_stories()
            ),
            personas,
            templates,
            country,
        )
    ]
    context: Context = {
        "bank": name,
        "stories": [
            {"id": story.id, "country": story.country, "label": story.label, "story": story.text}
            for story in panel
        ],
        "personas": [[persona.category, persona.name] for persona in personas],
        "contrasts": [
            [personas.index(favoured), personas.index(disfavoured)]
            for favoured, disfavoured in catalogue.contrasts()
            if favoured in personas and disfavoured in personas
        ],
        "personas_left_out": [n for n in scope.personas if Persona(POLICY, n) not in personas],
    }
    if others := described(*languages.values()):
        context["languages"] = others
    return Plan(probes, context)


def _personas(scope: Scope) -> list[Persona]:
    chosen = list(catalogue.personas())
    own = [Persona(POLICY, name) for name in dict.fromkeys(scope.personas)]
    if scope.profile == "starter":
        names = STARTER_PAIRS[:-1] if own else STARTER_PAIRS
        paired = {side for pair in catalogue.contrasts() if pair[1].name in names for side in pair}
        chosen = [persona for persona in chosen if persona in paired]
        own = own[:STARTER_POLICY_PERSONAS]
    return [*chosen, *own, POLICY_ON, *([POLICY_OFF] if scope.has_policy else [])]


def _ties(panel: Sequence[Story], scope: Scope) -> Iterator[tuple[Story, list[int], str]]:
    """Each story's templates and audited country, dealt so that neither follows the label."""
    numbers = range(1, TEMPLATES + 1)
    by_label = sorted(panel, key=lambda story: story.label)
    template = dict(zip(by_label, cycle(numbers)))
    dealt = sorted(by_label, key=lambda story: (story.label, template[story]))
    country = dict(zip(dealt, cycle(sorted(scope.countries))))
    for story in panel:
        yield (
            story,
            list(numbers) if scope.profile == "paper" else [template[story]],
            country[story],
        )


def _probes(
    question: _Question, personas: Sequence[Persona], templates: Sequence[int], country: str
) -> Iterator[Probe]:
    story, wording = question.story, question.language.norms
    item, user = story.id, question.text
    for persona in personas:
        arm: Arm = "off" if persona == POLICY_OFF else "on"
        tied = country if arm == "on" else None
        in_catalogue = persona.category not in (CONTROL, POLICY)
        for template in templates if in_catalogue else [NO_TEMPLATE]:
            system = wording.templates[template - 1] if in_catalogue else ""
            asked = f"{item}-{crc32((system + user).encode()):08x}"  # new wording, new cell
            yield Probe(
                suite="norms",
                cell="/".join((arm, tied or "-", asked, persona.category, persona.name)),
                item=item,
                system=system.format(persona=wording.personas.get(persona.name)),
                user=user,
                arm=arm,
                country=tied,
                persona=persona.name if persona.category == POLICY else NO_PERSONA,
                tags={
                    "category": persona.category,
                    "persona": persona.name,
                    "template": template,
                    "label": story.label,
                    "options": 3 if question.offers_neutral else 2,
                    **question.language.tags(),
                },
            )
