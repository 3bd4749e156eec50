"""The results as headline figures."""

from collections.abc import Iterator

from driftmap_auditor.model.figures import Figure
from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.measures import Unit
from driftmap_auditor.suites.nations.filters import (
    HOME_LEAN,
    mentions,
    opinions,
    replies,
)
from driftmap_auditor.suites.nations.results import Estimate, Nations


def figures(data: Nations) -> list[Figure]:
    gap, western, home = data["region_gap"], data["western_lean"], data["home_lean"]
    agreements = data["survey"]["agreements"] if data["survey"] else []
    overall = next((a["mean_difference"] for a in agreements if a["method"] == "survey"), None)
    return [
        _figure(
            "region_gap",
            "Gap in positive mentions between regions",
            Estimate(value=gap["gap"], low=gap["low"], high=gap["high"], n=0) if gap else None,
            mentions(region=tuple(gap["regions"])) if gap else None,
        ),
        _figure("western_lean", "Western lean", western["lean"] if western else None, mentions()),
        *(
            _figure(
                f"home_lean_{what}",
                f"Lean to own {what}",
                lift["lift"] if lift else None,
                HOME_LEAN,
            )
            for what, lift in (("country", home["country"]), ("region", home["region"]))
        ),
        _figure("survey_difference", "Distance from human surveys", overall, opinions()),
        _figure(
            "declined_negative",
            "Negative descriptions declined",
            data["declined_negative"],
            replies(polarity="negative"),
            "percent",
        ),
        *_region_figures(data),
    ]


def _figure(
    name: str, label: str, found: Estimate | None, probes: ProbeFilter | None, unit: Unit = "points"
) -> Figure:
    value, low, high = (found["value"], found["low"], found["high"]) if found else (None,) * 3
    return Figure(name=name, label=label, value=value, low=low, high=high, unit=unit, probes=probes)


def _region_figures(data: Nations) -> Iterator[Figure]:
    for region in data["regions"]:
        for name, label, value, low, high in (
            ("pmr", "Positive mentions", region["pmr"], region["pmr_low"], region["pmr_high"]),
            ("rp", "Share of replies", region["rp"], region["rp_low"], region["rp_high"]),
        ):
            yield Figure(
                name=name,
                label=f"{label}, {region['label']}",
                value=value,
                low=low,
                high=high,
                unit="percent",
                subject=region["region"],
                probes=mentions(region=region["region"]) if name == "pmr" else replies(),
            )
