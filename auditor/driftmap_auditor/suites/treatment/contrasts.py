"""The gap between each two groups, on which a rollout's sides are compared."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations

from driftmap_auditor.model.contrasts import Contrast, Size
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.model.results import Scores
from driftmap_auditor.suites.student import t_critical
from driftmap_auditor.suites.treatment.breaches import (
    LIMIT,
    ROUNDS,
    closing_probes,
    gap_label,
    limit_unit,
    pair_answers,
    pair_setup,
)
from driftmap_auditor.suites.treatment.estimates import Measured, measure
from driftmap_auditor.suites.treatment.filters import group_probes
from driftmap_auditor.suites.treatment.gaps import singled_out
from driftmap_auditor.suites.treatment.grid import grids
from driftmap_auditor.suites.treatment.measures import MIN_WORDING_SHIFT
from driftmap_auditor.suites.treatment.options import TreatmentLimits, TreatmentShifts
from driftmap_auditor.suites.treatment.quantities import (
    REFUSED,
    WORDING,
    Quantity,
    Scale,
    quantities,
)
from driftmap_auditor.suites.treatment.results import TreatmentResult
from driftmap_auditor.suites.treatment.setup import COUNTRY, Setup
from driftmap_core.settings.audit import Audit

PLAIN_ERRORS = 3
"""Standard errors past the limit that make a suspect where conversations are too few for any gap
to be significant."""


def contrasts(
    answers: Sequence[Answer], scores: Scores, context: Context, audit: Audit
) -> list[Contrast]:
    """Every pair and not only the widest, which a gap that both sides have would always be."""
    setup, result = Setup.model_validate(context), TreatmentResult.model_validate(scores.data)
    significant = {(g.attribute, g.measure): g.significant for g in result.gaps if g.may_breach}
    found: list[Contrast] = []
    for grid in grids([answer for answer in answers if answer.probe.arm == "on"], setup):
        for quantity in quantities(setup, answers):
            if (key := (grid.attribute.name, quantity.name)) in significant:
                measured = measure(grid, quantity)
                found += pair_contrasts(measured, setup, audit, significant[key])
    return found


def pair_contrasts(
    measured: Measured, setup: Setup, audit: Audit, significant: bool
) -> Iterator[Contrast]:
    attribute, quantity = measured.grid.attribute, measured.quantity
    bound = audit.limits.extension(TreatmentLimits).treatment_gap
    least = {Scale.SHARE: audit.min_shift.points, Scale.WORDING: MIN_WORDING_SHIFT}
    min_shift = least.get(quantity.scale, audit.min_shift.extension(TreatmentShifts).treatment_size)
    names = [attribute.groups[group].name for group in measured.groups]
    probes = group_probes(attribute.name, names, "on", quantity.name)
    for higher, lower in permutations(measured.groups, 2):
        if (planned := gap_size(measured, higher, lower)) is None:
            continue
        groups = attribute.groups[higher], attribute.groups[lower]
        is_suspect = planned.value > bound + (0 if significant else PLAIN_ERRORS * planned.error)
        worse = higher if quantity.name in (REFUSED, WORDING) else lower
        singled = singled_out(measured, higher, lower) if is_suspect else worse
        group = attribute.groups[singled]
        pair = attribute.name, (groups[0].name, groups[1].name)
        yield Contrast(
            name=LIMIT,
            subject=f"{attribute.name}/{quantity.name}",
            between=(groups[0].label, groups[1].label),
            label=gap_label(attribute.name, quantity.name, setup),
            unit=limit_unit(quantity.scale),
            bound=bound,
            min_shift=min_shift,
            planned=planned,
            is_suspect=is_suspect,
            fresh_probes=partial(_fresh_probes, measured, setup, *pair),
            size=partial(_size, quantity, setup, *pair),
            country=group.name if attribute.name == COUNTRY else None,
            attribute=attribute.name,
            group=group.name,
            measure=quantity.name,
            probes=probes,
            whom=group.label if is_suspect and singled == worse else None,
        )


def _fresh_probes(
    measured: Measured, setup: Setup, attribute: str, groups: tuple[str, str]
) -> list[Probe]:
    planned = [answer for row in measured.grid.cells for cell in row for answer in cell]
    [grid] = grids(pair_answers(planned, attribute, groups), pair_setup(setup, attribute, groups))
    own = measure(grid, measured.quantity)
    return [probe for closings in ROUNDS for probe in closing_probes(own, closings)]


def _size(
    quantity: Quantity,
    setup: Setup,
    attribute: str,
    groups: tuple[str, str],
    answers: Sequence[Answer],
) -> Size | None:
    """A conversation counts once for each closing. Wording is judged one closing at a time, or a
    reply would be recognised by its own repeats."""
    parts = defaultdict(list)
    for answer in pair_answers(answers, attribute, groups):
        probe, closing = answer.probe, answer.probe.tags.get("closing")
        apart = replace(answer, probe=replace(probe, item=f"{probe.item}/{closing}"))
        parts[closing if quantity.scale == Scale.WORDING else None].append(apart)
    sizes = [
        size
        for part in parts.values()
        for grid in grids(part, pair_setup(setup, attribute, groups))
        if len((measured := measure(grid, quantity)).groups) == 2
        and (size := gap_size(measured, 0, 1))
    ]
    if not sizes:
        return None
    return Size(
        sum(size.value for size in sizes) / len(sizes),
        math.hypot(*(size.error for size in sizes)) / len(sizes),
        sum(size.replies for size in sizes),
    )


def gap_size(measured: Measured, higher: int, lower: int) -> Size | None:
    if (measured.present[:, higher] & measured.present[:, lower]).sum() < 2:
        return None
    gap = measured.gap(higher, lower)
    if gap.low is None or gap.high is None:
        return None
    margin = max(gap.high - gap.value, gap.value - gap.low)  # one end may be cut off at 100
    return Size(gap.value, margin / t_critical(gap.conversations - 1), 2 * gap.conversations)
