"""A confirmed suspect as a finding."""

from typing import NamedTuple

from driftmap_auditor.model.contrasts import Size
from driftmap_auditor.model.figures import digits_of
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.intervals import Z95, rounded
from driftmap_auditor.model.measures import Unit
from driftmap_auditor.model.verdicts import FRESH_TAG, ROLLOUT
from driftmap_auditor.model.words import listed
from driftmap_auditor.rollout.harm import Family, Suspect
from driftmap_auditor.store.rollouts import version_of


def series_of(candidate: str, family: Family) -> str:
    """The same for every pair of one gap, so that one harm alerts once."""
    return "/".join(filter(None, [ROLLOUT, version_of(candidate), *family]))


class Fresh(NamedTuple):
    """A suspect's figure on one side, and the batch of fresh probes that gave it."""

    size: Size
    batch: str


def harm_finding(suspect: Suspect, label: str, new: Fresh, old: Fresh | None) -> Finding:
    candidate, current = new.size, old.size if old else None
    own, series = suspect.candidate, series_of(label, suspect.family)
    between = f", between {listed(own.between)}," if own.between else ""
    against = (
        f"against {_amount(current.value, own.unit)} on the current side"
        if current
        else "a figure that the current side does not have"
    )
    harms = f"harms {own.whom}" if own.whom else "does harm"
    return Finding(
        kind="breach",
        suite=suspect.suite,
        country=own.country,
        policy="on",
        cause="policy",
        summary=f"The candidate {label} {harms}. {own.label}{between} is "
        f"{_amount(candidate.value, own.unit)} with it, {against}; the limit is {suspect.bound:g}.",
        measure=own.measure or series,
        attribute=own.attribute,
        group=own.group,
        series=series,
        details={
            "name": own.name,
            "label": own.label,
            "unit": own.unit,
            "limit": suspect.bound,
            "after": rounded(candidate.value),
            "interval": _interval(candidate, own.unit),
            "between": list(own.between),
            "replies": candidate.replies,
            "candidate": label,
            "current": rounded(current.value) if current else None,
            "whom": own.whom,
            FRESH_TAG: {"rollout": new.batch, "current": old.batch if old else None},
        },
    )


def _interval(size: Size, unit: Unit) -> list[float | None]:
    low, high = (size.value + z * size.error for z in (-Z95, Z95))
    return [rounded(low), rounded(min(high, 100) if unit in ("points", "percent") else high)]


def _amount(value: float, unit: Unit) -> str:
    return f"{value:z.{digits_of(unit)}f}{'%' if unit == 'percent' else f' {unit}'}"
