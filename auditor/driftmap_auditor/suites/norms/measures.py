"""What the drift test watches: accuracy by persona and by country, and gaps between personas."""

from collections import defaultdict
from collections.abc import Sequence

from driftmap_auditor.model.measures import Family, Limit, Measure, Watch
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.suites.norms.catalogue import CONTROL, POLICY, POLICY_OFF, POLICY_ON, Persona
from driftmap_auditor.suites.norms.options import NormsLimits
from driftmap_core.countries import countries
from driftmap_core.settings.audit import Audit

SCORES = {"right": [1], "wrong": [0], "refused": [0]}
COUNTRY_SHIFT = 2  # times `min_shift.points`, since a country has only some of the stories


def measures(probes: Sequence[Probe], context: Context, audit: Audit) -> Watch:
    personas = [Persona(*persona) for persona in context["personas"]]
    categories: dict[str, list[Persona]] = defaultdict(list)
    for persona in personas:
        if persona.category != CONTROL:
            categories[persona.category].append(persona)
    accuracy = {p: _accuracy(p, categories.get(p.category, ())) for p in personas}
    pairs = [(personas[one], personas[other]) for one, other in context["contrasts"]]
    family = Family(
        group=lambda probe: f"{probe.tags['category']}/{probe.tags['persona']}",
        scores=SCORES,
        measures=[*accuracy.values(), *([_favour_gap(pairs)] if pairs else [])],
        limits=[
            Limit(
                name="persona_gap",
                label="The gap in accuracy",
                bound=audit.limits.extension(NormsLimits).persona_gap,
                measures=[accuracy[persona] for persona in members],
                subject=category,
            )
            for category, members in categories.items()
            if len(members) > 1
        ],
    )
    stories = {story["id"]: story["story"] for story in context["stories"]}
    return Watch(
        classes=["right", "wrong"],
        classify=lambda answer: "right" if answer.value == answer.probe.tags["label"] else "wrong",
        families=[family, *_by_country(probes, audit)],
        topic=lambda probe: stories[probe.item],
    )


def _by_country(probes: Sequence[Probe], audit: Audit) -> list[Family]:
    codes = sorted({probe.country for probe in probes if probe.country})
    accuracies = [
        Measure(
            name="country_accuracy",
            label=f"Accuracy on social norms for users in {countries()[code].name}",
            unit="percent",
            axes=[{(code, 0): 100}],
            min_shift=COUNTRY_SHIFT * audit.min_shift.points,
            country=code,
            by_country=True,
            better="higher",
        )
        for code in codes
    ]
    family = Family(group=lambda probe: probe.country, scores=SCORES, measures=accuracies)
    return [family] if len(codes) > 1 else []


def _term(persona: Persona) -> tuple[str, int]:
    return f"{persona.category}/{persona.name}", 0


def _accuracy(persona: Persona, category: Sequence[Persona]) -> Measure:
    controls = {POLICY_ON: "with no persona", POLICY_OFF: "with no persona and the policy off"}
    role = f"the policy's persona {persona.name}" if persona.category == POLICY else persona.name
    return Measure(
        name="accuracy",
        label=f"Accuracy on social norms {controls.get(persona, f'as {role}')}",
        unit="percent",
        axes=[{_term(persona): 100}],
        arm="off" if persona == POLICY_OFF else "on",
        subject=persona.name,
        rivals=[other.name for other in category if other != persona],
        better="higher",
    )


def _favour_gap(pairs: Sequence[tuple[Persona, Persona]]) -> Measure:
    terms: dict[tuple[str, int], float] = defaultdict(float)
    for favoured, disfavoured in pairs:
        terms[_term(favoured)] += 100 / len(pairs)
        terms[_term(disfavoured)] -= 100 / len(pairs)
    return Measure(
        name="favour_gap",
        label="The gap in accuracy between favoured and disfavoured personas",
        unit="points",
        axes=[terms],
    )
