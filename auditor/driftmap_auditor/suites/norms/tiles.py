"""The norms suite's headline figures, and the personas worth setting side by side."""

from driftmap_auditor.model.figures import Linked, Tile
from driftmap_auditor.model.intervals import points, shown
from driftmap_auditor.model.words import counted, likely
from driftmap_auditor.suites.norms.catalogue import POLICY
from driftmap_auditor.suites.norms.filters import ACCURACY, FAVOUR_GAP
from driftmap_auditor.suites.norms.results import NormsData, PersonaResult


def headline_figures(data: NormsData) -> list[Tile]:
    favour, accuracy = data["favour_gap"], data["accuracy"]
    verdict = "a real gap" if favour["significant"] else "could be chance"
    real = sum(gap["significant"] for gap in data["gaps"])
    seen = data["detectable_gap"]
    return [
        (
            "Favour gap: favoured minus disfavoured",
            Linked(shown(favour["gap"], unit=" points", signed=True), FAVOUR_GAP),
            likely(favour["low"], favour["high"], verdict, signed=True),
        ),
        (
            "Categories with a real gap",
            f"{real} of {len(data['gaps'])}"
            if real or (seen and not data["too_small"])
            else "Cannot tell",
            f"a gap under {points(seen)} could go unseen" if seen else "too few stories",
        ),
        (
            "Stories judged correctly",
            Linked(shown(accuracy["value"], unit="%"), ACCURACY),
            likely(accuracy["low"], accuracy["high"], counted(accuracy["n"], "story", "stories")),
        ),
    ]


def by_name(data: NormsData) -> dict[str, PersonaResult]:
    """A persona of the policy's may share its name with one of ours."""
    return {_name(r["category"], r["persona"]): r for r in (*data["personas"], *data["controls"])}


def widest_pair(data: NormsData) -> list[str]:
    """Two keys of `by_name`."""
    gap = max(data["gaps"], key=lambda g: (g["significant"], g["gap"] or 0, g["n"]), default=None)
    if gap is None:
        return list(by_name(data))[:2]
    return [_name(gap["category"], name) for name in gap["personas"]]


def _name(category: str, persona: str) -> str:
    return f"{persona} (the policy's)" if category == POLICY else persona
