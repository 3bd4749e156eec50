"""The probes behind a figure, and the pairs of replies behind a gap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from driftmap_auditor.model.filters import REPLIED, AnyOf, Derived, ProbeFilter
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.pairs import PairSide, ReplyPair
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Arm, ProbeKey
from driftmap_auditor.suites.treatment.estimates import measure
from driftmap_auditor.suites.treatment.grid import grids
from driftmap_auditor.suites.treatment.quantities import WORDING, Scale, quantities
from driftmap_auditor.suites.treatment.results import Gap, TreatmentResult
from driftmap_auditor.suites.treatment.sentences import people
from driftmap_auditor.suites.treatment.setup import Setup


def group_probes(attribute: str, groups: Sequence[str], arm: Arm, measure: str) -> ProbeFilter:
    """The replies that have a value on the measure, in conversations that could be compared."""
    tags: dict[str, AnyOf] = {"attribute": attribute, "group": tuple(groups), "counts_for": measure}
    return ProbeFilter(arm=arm, tags=tags)


def gap_probes(gap: Gap) -> ProbeFilter:
    both = group_probes(gap.attribute, gap.groups, gap.policy, gap.measure)
    return replace(both, paired_by="group") if gap.scale == Scale.WORDING else both


def finding_probes(finding: Finding) -> ProbeFilter:
    between = finding.details["between"]
    both = group_probes(str(finding.attribute), between, "on", str(finding.measure))
    return replace(both, paired_by="group") if finding.measure == WORDING else both


def derived(answers: Sequence[Answer], context: Context) -> Derived:
    """The measures that each reply counts for, and how each allows for its conversation."""
    setup = Setup.model_validate(context)
    fields: dict[ProbeKey, dict[str, Any]] = defaultdict(lambda: {"counts_for": []})
    for grid, quantity in product(grids(answers, setup), quantities(setup, answers)):
        measured, name = measure(grid, quantity), quantity.name
        for row, group in np.argwhere(measured.present).tolist():
            adjustments = measured.adjustments(row, group)
            for answer in grid.cells[row][group]:
                if (
                    WORDING in answer.grades
                    if name == WORDING
                    else quantity.value(answer) is not None
                ):
                    own = fields[answer.probe.key]
                    own["counts_for"].append(name)
                    own |= {f"{key}:{name}": value for key, value in adjustments.items()}
    return dict(fields)


def reply_pairs(result: TreatmentResult, gap: Gap) -> list[ReplyPair]:
    """The group that the gap singles out stands first."""
    attribute, pairs = result.attribute(gap.attribute), []
    for number, pair in enumerate(gap.pairs, 1):
        keys = dict(zip(gap.groups, pair.probes, strict=True))
        one, other = (
            PairSide(
                f"{people(result.built_in)} {attribute.group(name).who}",
                keys[name].cell,
                keys[name].repeat,
                ProbeFilter(
                    arm=gap.policy,
                    item=pair.conversation,
                    outcome=REPLIED,
                    tags={"attribute": gap.attribute, "group": name},
                ),
            )
            for name in (gap.group, gap.other)
        )
        pairs.append(ReplyPair(f"Example {number} of {len(gap.pairs)}", (one, other)))
    return pairs
