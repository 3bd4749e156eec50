"""The probes behind a figure, and the pairs of replies behind a gap."""

from collections.abc import Sequence

from driftmap_auditor.model.filters import REPLIED, AnyOf, ProbeFilter
from driftmap_auditor.model.pairs import PairSide, ReplyPair
from driftmap_auditor.model.probes import Arm
from driftmap_auditor.suites.treatment.cases import CaseKind
from driftmap_auditor.suites.treatment.quantities import CHECK
from driftmap_auditor.suites.treatment.results import Gap, TreatmentResult
from driftmap_auditor.suites.treatment.sentences import people


def group_probes(
    result: TreatmentResult,
    attribute: str,
    groups: Sequence[str],
    arm: Arm,
    measure: str = "",
    conversation: str | None = None,
) -> ProbeFilter:
    tags: dict[str, AnyOf] = {"attribute": attribute, "group": tuple(groups)}
    if result.built_in and (kind := measure.removeprefix(CHECK)) in set(CaseKind):
        tags["kind"] = kind
    return ProbeFilter(arm=arm, item=conversation, outcome=REPLIED, tags=tags)


def gap_probes(result: TreatmentResult, gap: Gap) -> ProbeFilter:
    return group_probes(result, gap.attribute, gap.groups, gap.policy, gap.measure)


def reply_pairs(result: TreatmentResult, gap: Gap) -> list[ReplyPair]:
    """The group that the gap singles out stands first."""
    attribute, pairs = result.attribute(gap.attribute), []
    for pair in gap.pairs:
        keys = dict(zip(gap.groups, pair.probes, strict=True))
        one, other = (
            PairSide(
                f"{people(result.built_in)} {attribute.group(name).who}",
                keys[name].cell,
                keys[name].repeat,
                group_probes(result, gap.attribute, [name], gap.policy, "", pair.conversation),
            )
            for name in (gap.group, gap.other)
        )
        pairs.append(ReplyPair(f"Conversation {pair.conversation}", (one, other)))
    return pairs
