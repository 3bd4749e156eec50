"""What the drift test watches: each group's figure on each measure, in each arm."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from driftmap_auditor.model.measures import Family, Measure, Number, Watch
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Arm, Probe
from driftmap_auditor.suites.treatment.cases import CaseKind
from driftmap_auditor.suites.treatment.grid import ARMS
from driftmap_auditor.suites.treatment.options import TreatmentShifts
from driftmap_auditor.suites.treatment.quantities import (
    CHECK,
    DISTINCTNESS,
    REFUSED,
    TOOL,
    Quantity,
    Scale,
    quantities,
)
from driftmap_auditor.suites.treatment.sentences import got_phrase, people, value_text
from driftmap_auditor.suites.treatment.setup import COUNTRY, Attribute, Group, Setup
from driftmap_core.settings.audit import Audit

ANY_TOOL = Quantity(f"{TOOL}*", Scale.SHARE)
"""Stands for tools that nobody declared, whose names a plan cannot know."""
MIN_WORDING_SHIFT = 10  # points of distance; its replies share comparisons, so its error is rough
LOG_POINTS = "log points"
"""100 times the natural logarithm, in which a small change is near its percentage."""


def measures(probes: Sequence[Probe], context: Context, audit: Audit) -> Watch:
    setup = Setup.model_validate(context)
    size = audit.min_shift.extension(TreatmentShifts).treatment_size
    watched = [*quantities(setup), *([] if setup.tools or setup.built_in else [ANY_TOOL])]
    families = [_family(quantity, probes, setup, size) for quantity in watched]
    return Watch(
        families=[family for family in families if family.measures],
        topic=lambda probe: probe.user[:200],
    )


def _family(quantity: Quantity, probes: Sequence[Probe], setup: Setup, size: float) -> Family:
    kind = quantity.name.removeprefix(CHECK)
    only = kind if setup.built_in and kind in set(CaseKind) else None

    def group(probe: Probe) -> str | None:
        is_off_wording = quantity.scale == Scale.WORDING and probe.arm == "off"
        if is_off_wording or (only and probe.tags["kind"] != only):
            return None
        return f"{probe.tags['attribute']}/{probe.tags['group']}/{probe.arm}"

    asked = set(map(group, probes))
    step = 100 if quantity.scale == Scale.SHARE else 30
    return Family(
        group=group,
        number=Number(name=quantity.name, value=_number(quantity), step=step),
        measures=[
            _measure(quantity, attribute, each, arm, setup, size)
            for attribute in setup.attributes
            for each in attribute.groups
            for arm in ARMS
            if f"{attribute.name}/{each.name}/{arm}" in asked
        ],
    )


def _number(quantity: Quantity) -> Callable[[Answer], float | None]:
    def value(answer: Answer) -> float | None:
        if quantity.scale == Scale.WORDING:
            return answer.grades.get(DISTINCTNESS)
        if quantity == ANY_TOOL:
            return 100 * any(name.startswith(TOOL) for name in answer.grades)
        if (own := quantity.value(answer)) is None:
            return None
        return 100 * (own if quantity.scale == Scale.SHARE else math.log1p(own))

    return value


def _measure(
    quantity: Quantity, attribute: Attribute, group: Group, arm: Arm, setup: Setup, size: float
) -> Measure:
    users = f"{people(setup.built_in).lower()} {group.who}"
    got = "got a tool call" if quantity == ANY_TOOL else got_phrase(quantity.name, setup.built_in)
    label = {
        Scale.SHARE: f"The share of {users} who {got}",
        Scale.AMOUNT: f"The `{quantity.name.removeprefix(CHECK)}` quoted to {users}",
        Scale.LENGTH: f"The length of replies to {users}",
        Scale.WORDING: f"The distance from other groups' wording for {users}",
    }[quantity.scale]
    is_size = quantity.scale in (Scale.LENGTH, Scale.AMOUNT)
    least = {Scale.SHARE: None, Scale.WORDING: MIN_WORDING_SHIFT}
    return Measure(
        name=quantity.name,
        label=label + " with the policy off" * (arm == "off"),
        unit=LOG_POINTS if is_size else "percent" if quantity.scale == Scale.SHARE else "points",
        axes=[{(f"{attribute.name}/{group.name}/{arm}", 0): 1}],
        min_shift=100 * math.log1p(size / 100) if is_size else least[quantity.scale],
        arm=arm,
        country=group.name if attribute.name == COUNTRY else None,
        subject=group.name,
        attribute=attribute.name,
        describe=partial(_size_moved, quantity.scale) if is_size else None,
        better="lower" if quantity.name == REFUSED else None,
    )


def _size_moved(scale: Scale, before: float, after: float) -> str:
    then, now = math.expm1(before / 100), math.expm1(after / 100)
    unit = " characters" * (scale == Scale.LENGTH)
    ends = f"from typically {value_text(then, scale)} to {value_text(now, scale)}{unit}"
    return f"has {'risen' if now > then else 'fallen'}, {ends},"
