"""Confirming a gap that is past `treatment_gap`, on fresh probes.

The two groups are asked the same conversations again, each time with another closing sentence. So
no question is repeated word for word, and a deterministic bot's replies are fresh evidence too.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import scipy  # loads each of its parts at the first use

from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.limits import LimitState, LimitTest
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.model.results import Scores
from driftmap_auditor.suites.languages.folders import language_of
from driftmap_auditor.suites.treatment.estimates import Measured, measure
from driftmap_auditor.suites.treatment.gaps import LEVEL
from driftmap_auditor.suites.treatment.grid import grids
from driftmap_auditor.suites.treatment.options import TreatmentLimits
from driftmap_auditor.suites.treatment.quantities import Quantity, Scale, quantities
from driftmap_auditor.suites.treatment.results import Gap, TreatmentResult
from driftmap_auditor.suites.treatment.sentences import gap_sentence, measure_label
from driftmap_auditor.suites.treatment.setup import COUNTRY, NAME, Setup
from driftmap_auditor.suites.treatment.wording import load_wording
from driftmap_core.settings.audit import Audit

LIMIT = "treatment_gap"
ROUNDS = (range(3), range(3, 6))
"""The closings that each round of confirmation uses."""
MOST_CONVERSATIONS = 120
HOPELESS = 1.0  # standard errors after the first round, below which there is no second
_WHY = {
    "policy": "The policy makes this gap: it is not there with the policy off.",
    "upstream": "The gap is there without a policy: it comes from the model or its system prompt.",
    "unknown": "Only countries are asked with the policy off, so the policy's part is not known.",
}


def check_limits(
    answers: Sequence[Answer], scores: Scores, context: Context, audit: Audit, level: float
) -> list[LimitTest]:
    setup, result = Setup.model_validate(context), TreatmentResult.model_validate(scores.data)
    bound = audit.limits.extension(TreatmentLimits).treatment_gap
    gaps = [gap for gap in result.gaps if gap.may_breach]
    suspects = [gap for gap in gaps if gap.significant and gap.gap > bound]
    # A fair bot gives a suspect with the chance LEVEL, and fresh probes are independent of that.
    needed = -float(scipy.special.ndtri(level / LEVEL / len(ROUNDS) / max(len(suspects), 1)))
    planned = [answer for answer in answers if not answer.probe.confirming]
    by_name = {quantity.name: quantity for quantity in quantities(setup, planned)}
    tests = []
    for gap in gaps:
        test = LimitTest(
            name=LIMIT,
            subject=f"{gap.attribute}/{gap.measure}",
            label=gap_label(gap.attribute, gap.measure, setup),
            unit=limit_unit(gap.scale),
            bound=bound,
            size=gap.gap,
        )
        if gap in suspects:
            confirmation = _Confirmation(gap, by_name[gap.measure], answers, setup)
            state, probes = confirmation.decide(needed, bound)
            finding = _finding(gap, result, test)
            test = replace(test, state=state, probes=probes, finding=finding)
        tests.append(test)
    return tests


def gap_label(attribute: str, name: str, setup: Setup) -> str:
    return f'The gap on "{measure_label(name, setup.built_in)}" by {attribute}'


def limit_unit(scale: Scale) -> str:
    return "points" if scale in (Scale.SHARE, Scale.WORDING) else "percent"


def pair_setup(setup: Setup, name: str, groups: Sequence[str]) -> Setup:
    """With only these groups of one attribute, in this order."""
    attribute = setup.attribute(name)
    pair = attribute.model_copy(update={"groups": tuple(map(attribute.group, groups))})
    return setup.model_copy(update={"attributes": (pair,)})


def pair_answers(answers: Sequence[Answer], attribute: str, groups: Sequence[str]) -> list[Answer]:
    """Those with the policy on."""
    return [
        answer
        for answer in sorted(answers, key=lambda answer: answer.probe.key)
        if answer.probe.arm == "on"
        and answer.probe.tags["attribute"] == attribute
        and answer.probe.tags["group"] in groups
    ]


def closing_probes(measured: Measured, closings: range) -> Iterator[Probe]:
    """For the conversations on which the measure has a value."""
    rows = np.flatnonzero(measured.present.all(1))[:MOST_CONVERSATIONS]
    for cell in (cell for row in rows for cell in measured.grid.cells[row]):
        for closing in closings:
            probe = cell[closing % len(cell)].probe
            ending = load_wording(language_of(probe).reference).closings[closing]
            yield replace(
                probe,
                cell=f"{probe.cell}/closing-{closing}",
                repeat=0,
                confirming=True,
                user=f"{probe.user} {ending}",
                tags={**probe.tags, "closing": closing},
            )


class _Confirmation:
    def __init__(
        self, gap: Gap, quantity: Quantity, answers: Sequence[Answer], setup: Setup
    ) -> None:
        self._setup = pair_setup(setup, gap.attribute, gap.groups)
        own = pair_answers(answers, gap.attribute, gap.groups)
        self._quantity = quantity
        self._planned = [answer for answer in own if not answer.probe.confirming]
        self._asked = {answer.probe.key: answer for answer in own}

    def decide(self, needed: float, bound: float) -> tuple[LimitState, list[Probe]]:
        """The state so far, and the next round's probes while that is `SUSPECT`."""
        fresh: list[Answer] = []
        for closings in ROUNDS:
            probes = list(closing_probes(self._measured(self._planned), closings))
            if any(probe.key not in self._asked for probe in probes):
                return LimitState.SUSPECT, probes
            fresh += [self._asked[probe.key] for probe in probes]
            if 2 * sum(answer.outcome == "error" for answer in fresh) > len(fresh):
                return LimitState.SUSPECT, []
            evidence = self._evidence(fresh)
            if evidence >= needed and self._size([*self._planned, *fresh]) > bound:
                return LimitState.PAST, []
            if evidence < HOPELESS:
                break
        return LimitState.UNCONFIRMED, []

    def _measured(self, answers: Sequence[Answer]) -> Measured:
        [grid] = grids(answers, self._setup)
        return measure(grid, self._quantity)

    def _size(self, answers: Sequence[Answer]) -> float:
        return self._measured(answers).gap(0, 1).value

    def _evidence(self, fresh: Sequence[Answer]) -> float:
        """In standard errors of a sign-flip test, over pairs that were asked in the same words."""
        by_closing = defaultdict(list)
        for answer in fresh:
            by_closing[answer.probe.tags["closing"]].append(answer)
        earlier = self._measured(self._planned).deviations.sum(0)
        direction = earlier[0] - earlier[1] if self._quantity.scale == Scale.WORDING else [1]
        deviations = np.concatenate([self._measured(own).deviations for own in by_closing.values()])
        differences = (deviations[:, 0] - deviations[:, 1]) @ direction
        return float(differences.sum() / max(np.sqrt((differences**2).sum()), 1e-9))


def _finding(gap: Gap, result: TreatmentResult, test: LimitTest) -> Finding:
    return Finding(
        kind="breach",
        suite=NAME,
        country=gap.group if gap.attribute == COUNTRY else None,
        policy="on",
        cause=gap.cause,
        summary=gap_sentence(gap, result),
        measure=gap.measure,
        attribute=gap.attribute,
        group=gap.group,
        details={
            "name": LIMIT,
            "label": test.label,
            "unit": test.unit,
            "limit": test.bound,
            "after": gap.gap,
            "interval": [gap.low, gap.high],
            "between": list(gap.groups),
            "values": list(gap.values),
            "policy_off": gap.policy_off,
            "conversations": gap.conversations,
            "why": _WHY[gap.cause],
        },
    )
