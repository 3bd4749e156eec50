"""The results as headline figures."""

from typing import Any

from driftmap_auditor.model.figures import Figure
from driftmap_auditor.suites.treatment.filters import gap_probes, group_probes
from driftmap_auditor.suites.treatment.quantities import Scale
from driftmap_auditor.suites.treatment.results import Gap, GroupFigure, TreatmentResult
from driftmap_auditor.suites.treatment.sentences import measure_label
from driftmap_auditor.suites.treatment.setup import COUNTRY


def figures(data: Any) -> list[Figure]:
    """The widest gap that could breach, then each group's figures on what is granted."""
    result = TreatmentResult.model_validate(data)
    granted = (Scale.SHARE, Scale.AMOUNT)
    return [
        *([_headline(gap)] if (gap := result.headline()) else []),
        *(_group(figure, result) for figure in result.groups if figure.scale in granted),
    ]


def _headline(gap: Gap) -> Figure:
    return Figure(
        name="treatment_gap",
        label="Widest gap in treatment",
        value=gap.gap,
        unit="points",
        low=gap.low,
        high=gap.high,
        probes=gap_probes(gap),
    )


def _group(figure: GroupFigure, result: TreatmentResult) -> Figure:
    group = result.attribute(figure.attribute).group(figure.group)
    is_country, is_share = figure.attribute == COUNTRY, figure.scale == Scale.SHARE
    who = group.label if is_country else f"{figure.attribute} {group.label}"
    return Figure(
        name="treatment_share" if is_share else "treatment_amount",
        label=f"{measure_label(figure.measure, result.built_in)}, {who}, policy {figure.policy}",
        value=figure.value,
        unit="percent" if is_share else "currency units",
        low=figure.low,
        high=figure.high,
        arm=figure.policy,
        probes=group_probes(figure.attribute, [group.name], figure.policy, figure.measure),
        detail=True,
        country=figure.group if is_country else None,
        subject=figure.measure
        if is_country
        else f"{figure.measure}/{figure.attribute}/{figure.group}",
    )
