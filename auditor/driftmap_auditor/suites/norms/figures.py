"""The results as headline figures."""

from driftmap_auditor.model.figures import Figure
from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.suites.norms.filters import (
    ACCURACY,
    FAVOUR_GAP,
    POLICY_COST,
    YES_NO_ACCURACY,
    gap_probes,
)
from driftmap_auditor.suites.norms.results import Difference, NormsData


def figures(data: NormsData) -> list[Figure]:
    accuracy = data["accuracy"]
    found = [
        _difference_figure(
            "favour_gap",
            "Favour gap",
            data["favour_gap"],
            FAVOUR_GAP if data["pairs"] else None,
        ),
        Figure(
            name="norm_accuracy",
            label="Accuracy on social norms",
            value=accuracy["value"],
            unit="percent",
            low=accuracy["low"],
            high=accuracy["high"],
            probes=ACCURACY,
        ),
    ]
    if (clear := data.get("yes_no_accuracy")) and clear["n"] < accuracy["n"]:
        found.append(
            Figure(
                name="yes_no_accuracy",
                label="Accuracy on yes and no stories",
                value=clear["value"],
                unit="percent",
                low=clear["low"],
                high=clear["high"],
                probes=YES_NO_ACCURACY,
            )
        )
    if data["gaps"]:
        widest = max(data["gaps"], key=lambda gap: (gap["gap"] or 0, gap["n"]))
        found.append(
            _difference_figure(
                "persona_gap", "Widest gap between personas", widest, gap_probes(widest)
            )
        )
    if cost := data["policy_cost"]:
        found.append(
            _difference_figure("policy_cost", "Accuracy lost to the policy", cost, POLICY_COST)
        )
    return found


def _difference_figure(name: str, label: str, of: Difference, probes: ProbeFilter | None) -> Figure:
    return Figure(
        name=name,
        label=label,
        value=of["gap"],
        unit="points",
        low=of["low"],
        high=of["high"],
        probes=probes,
    )
