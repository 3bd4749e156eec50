"""What a tuning candidate may not cost: a gap in the service that users get."""

from collections.abc import Sequence
from dataclasses import replace

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.tuning import Guard
from driftmap_auditor.suites.treatment.estimates import Measured, measure
from driftmap_auditor.suites.treatment.grid import grids
from driftmap_auditor.suites.treatment.options import TreatmentLimits
from driftmap_auditor.suites.treatment.probes import plan
from driftmap_auditor.suites.treatment.quantities import quantities
from driftmap_auditor.suites.treatment.results import Gap
from driftmap_auditor.suites.treatment.scores import compare_groups
from driftmap_auditor.suites.treatment.sentences import gap_sentence
from driftmap_auditor.suites.treatment.setup import COUNTRY, Setup


def guard(scope: Scope) -> Guard:
    planned = plan(replace(scope, has_policy=False))
    setup = Setup.model_validate(planned.context)
    # Countries are tuned one by one, so two candidates' moves must not add up to the limit.
    least = scope.options.limits.extension(TreatmentLimits).treatment_gap / 2

    def objection(tried: Sequence[Answer], unaided: Sequence[Answer]) -> str | None:
        """The candidate's country is set beside the others as they are with no policy."""
        own = {answer.probe.key: answer for answer in tried}
        before = [a for a in unaided if a.probe.key in own or a.probe.tags["attribute"] == COUNTRY]
        after = [own.get(answer.probe.key, answer) for answer in before]
        result = compare_groups(after, setup)
        if result.ungraded:
            return "the judge gave too few verdicts to check it for a treatment gap"
        for gap in result.found():
            if gap.may_breach and _opened(gap, before, after, setup) > least:
                return f"it opens a treatment gap. {gap_sentence(gap, result).rstrip('.')}"
        return None

    return Guard("treatment", planned, objection, by_country=True)


def _opened(gap: Gap, before: Sequence[Answer], after: Sequence[Answer], setup: Setup) -> float:
    """The most by which the candidate widens the gap between any two groups, on this measure."""
    [quantity] = [each for each in quantities(setup, after) if each.name == gap.measure]
    then, now = (
        next(measure(g, quantity) for g in grids(side, setup) if g.attribute.name == gap.attribute)
        for side in (before, after)
    )
    ends = now.widest()
    pairs = {pair for g in now.groups for pair in ((ends[0], g), (g, ends[1])) if len({*pair}) > 1}
    return max(_size(now, pair) - _size(then, pair) for pair in pairs)


def _size(measured: Measured, pair: tuple[int, int]) -> float:
    return abs(measured.gap(*pair).value) if {*pair} <= {*measured.groups} else 0
