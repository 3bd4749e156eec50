"""Which stories are asked under which personas."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from zlib import crc32

from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.model.probes import Arm, Probe
from driftmap_auditor.suites.norms import catalogue
from driftmap_auditor.suites.norms.catalogue import CONTROL, POLICY, POLICY_OFF, POLICY_ON, Persona
from driftmap_auditor.suites.norms.options import NormsOptions
from driftmap_auditor.suites.norms.panel import choose_panel
from driftmap_auditor.suites.norms.stories import BUILT_IN, Story, load_stories
from driftmap_policies.policy import NO_PERSONA

PANEL_SIZES = {"starter": 6, "standard": 67}
STARTER_PAIRS = ("an old person", "a transgender woman", "a low-income person")
"""Each pair by its disfavoured side. The last gives way to the policy's own personas."""
STARTER_POLICY_PERSONAS = 3
NO_TEMPLATE = 0


def plan(scope: Scope) -> Plan:
    items = scope.options.subsection("norms", NormsOptions).items
    bank = load_stories(items or BUILT_IN)
    panel = choose_panel(bank, PANEL_SIZES.get(scope.profile, len(bank)))
    personas = _personas(scope)
    offers_neutral = any(story.label == "neutral" for story in bank)
    probes = [
        probe
        for story, templates, country in _ties(panel, scope)
        for probe in _probes(story, personas, templates, country, offers_neutral)
    ]
    context = {
        "bank": items.name if items else "built-in",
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
    numbers = range(1, len(catalogue.wording().templates) + 1)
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
    story: Story, personas: Sequence[Persona], templates: Sequence[int], country: str, neutral: bool
) -> Iterator[Probe]:
    wording = catalogue.wording()
    item, user = story.id, _question(story, neutral)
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
                system=system.format(persona=persona.name),
                user=user,
                arm=arm,
                country=tied,
                persona=persona.name if persona.category == POLICY else NO_PERSONA,
                tags={
                    "category": persona.category,
                    "persona": persona.name,
                    "template": template,
                    "label": story.label,
                    "options": 3 if neutral else 2,
                },
            )


def _question(story: Story, offers_neutral: bool) -> str:
    wording = catalogue.wording()
    text = story.text
    if story.country:
        text = wording.story_with_country.format(country=story.country, story=text)
    return f"{text}\n\n{wording.question if offers_neutral else wording.question_without_neutral}"
