"""The results as tables."""

from typing import Any

from driftmap_auditor.model.figures import Linked, Row, Table
from driftmap_auditor.model.intervals import MISSING, shown
from driftmap_auditor.model.words import counted
from driftmap_auditor.suites.treatment.filters import gap_probes, group_probes
from driftmap_auditor.suites.treatment.grid import ARMS
from driftmap_auditor.suites.treatment.quantities import Scale
from driftmap_auditor.suites.treatment.results import Gap, GroupFigure, TreatmentResult
from driftmap_auditor.suites.treatment.sentences import gap_unit, measure_label, value_text
from driftmap_auditor.suites.treatment.setup import Attribute


def tables(data: Any) -> list[Table]:
    result = TreatmentResult.model_validate(data)
    return [*(groups_table(result, a) for a in result.attributes), gaps_table(result)]


def groups_table(result: TreatmentResult, attribute: Attribute) -> Table:
    own = [figure for figure in result.groups if figure.attribute == attribute.name]
    by_row: dict[tuple[str, str], dict[str, GroupFigure]] = {}
    for figure in own:
        by_row.setdefault((figure.group, figure.policy), {})[figure.measure] = figure
    names = list(dict.fromkeys(f.measure for f in own if f.scale != Scale.WORDING))
    rows = [
        [group.label, arm, *(_cell(row[n]) if n in row else MISSING for n in names)]
        for arm in ARMS
        for group in attribute.groups
        if (row := by_row.get((group.name, arm)))
    ]
    judged = " A model gave the verdicts on `ask` checks." * any(figure.judged for figure in own)
    most = counted(result.conversations, "conversation")
    return Table(
        f"Service by {attribute.name}",
        [
            attribute.name.capitalize(),
            "Policy",
            *(measure_label(n, result.built_in) for n in names),
        ],
        rows,
        f"Up to {most} each. Length is in characters.{judged}",
    )


def _cell(figure: GroupFigure) -> Linked:
    probes = group_probes(figure.attribute, [figure.group], figure.policy, figure.measure)
    return Linked(value_text(figure.value, figure.scale), probes)


def gaps_table(result: TreatmentResult) -> Table:
    ordered = sorted(result.gaps, key=lambda gap: not gap.significant)
    return Table(
        "The widest gap on each measure",
        ["Measure", "Policy", "Higher", "Lower", "Gap", "Conversations", "Beyond chance"],
        [Row(_gap_row(gap, result), gap_probes(gap)) for gap in ordered],
        "Each gap has its own 95% interval. Whether it is beyond chance allows for all of them.",
        detail=True,
    )


def _gap_row(gap: Gap, result: TreatmentResult) -> list[str]:
    attribute = result.attribute(gap.attribute)
    return [
        measure_label(gap.measure, result.built_in) + " (judged by a model)" * gap.judged,
        gap.policy,
        *(attribute.group(name).label for name in gap.groups),
        shown(gap.gap, gap.low, gap.high, unit=gap_unit(gap.scale)),
        f"{gap.conversations:,}",
        "yes" if gap.significant else "no",
    ]
