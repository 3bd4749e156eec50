"""Which side is better, and for whom, on one audit's planned probes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from scipy.special import ndtri

from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.intervals import Z95
from driftmap_auditor.model.measures import PERCENT_UNITS, Better
from driftmap_auditor.model.verdicts import Change, SideFigure, Verdict
from driftmap_auditor.model.words import country_name, listed
from driftmap_auditor.rollout.harm import by_family
from driftmap_auditor.rollout.sides import Side, SuiteSide, comparable, contrasts_of

LEVEL = 0.05
"""The chance that two like policies differ on any figure."""


class _Difference(NamedTuple):
    figure: SideFigure
    error: float
    min_shift: float
    better: Better | None


def side_figures(candidate: Side, current: Side) -> list[SideFigure]:
    """Those that differ come first."""
    suites = comparable(candidate, current)
    differences = [
        *_bounded(candidate, current, suites),
        *(each for name in suites for each in _measures(candidate[name], current[name])),
    ]
    needed = -float(ndtri(LEVEL / 2 / max(len(differences), 1)))
    figures = [_judged(difference, needed) for difference in differences]
    order: tuple[Change, ...] = ("worse", "better", "different", "same")
    return sorted(figures, key=lambda figure: order.index(figure.change))


def _judged(difference: _Difference, needed: float) -> SideFigure:
    figure, error, min_shift, better = difference
    shift = figure.candidate - figure.current
    most = 100 if figure.unit in PERCENT_UNITS else math.inf
    change: Change = "same"
    if abs(shift) >= min_shift and abs(shift) > needed * error:
        is_better = (shift > 0) == (better == "higher")
        change = "different" if better is None else "better" if is_better else "worse"
    return replace(
        figure,
        current=round(figure.current, 2) + 0.0,
        candidate=round(figure.candidate, 2) + 0.0,
        low=round(max(shift - Z95 * error, -most), 2) + 0.0,
        high=round(min(shift + Z95 * error, most), 2) + 0.0,
        change=change,
    )


def _figure(
    suite: str, label: str, whom: str | None, country: str | None, unit: str, *values: float
) -> SideFigure:
    return SideFigure(
        suite=suite,
        label=label,
        whom=whom,
        country=country,
        unit=unit,
        current=values[0],
        candidate=values[1],
        low=0,
        high=0,
        change="same",
    )


def _bounded(candidate: Side, current: Side, suites: Sequence[str]) -> Iterator[_Difference]:
    """Of a gap, each side's widest."""
    others = by_family(contrasts_of(current, suites))
    for family, pairs in by_family(contrasts_of(candidate, suites)).items():
        if family not in others:
            continue
        old, new = (max(s.values(), key=lambda c: c.planned.value) for s in (others[family], pairs))
        wider = max(old, new, key=lambda contrast: contrast.planned.value)
        whom, country = wider.whom, wider.country if wider.whom else None
        values = old.planned.value, new.planned.value
        figure = _figure(family[0], new.label, whom, country, new.unit, *values)
        limits = ((s.limit, s.id) for s in candidate[family[0]].design.series if s.limit)
        series = next(
            (id_ for lim, id_ in limits if (lim.name, lim.subject or "") == family[1:]), None
        )
        figure = replace(figure, series=series, probes=None if series else new.probes)
        error = math.hypot(old.planned.error, new.planned.error)
        yield _Difference(figure, error, new.min_shift, "lower")


def _measures(candidate: SuiteSide, current: SuiteSide) -> Iterator[_Difference]:
    """Cell by cell. Positions, sizes and differences are left to the limits on them."""
    if candidate.problem or current.problem:
        return
    design = candidate.design
    before = design.read(current.design.write(current.counts))
    watched = [s for s in design.asked if not (s.limit or s.is_rate) and s.measure.arm == "on"]
    changes = {
        e: e.change(e.moments(candidate.counts), e.moments(before))
        for e in {series.estimator for series in watched}
    }
    for series in watched:
        measure, change = series.measure, changes[series.estimator]
        row, *more = series.estimator.rows[measure]
        is_gap = measure.unit == "points" and measure.better is None
        if more or measure.describe or is_gap or not change.complete[row]:
            continue
        whom = country_name(measure.country) if measure.country else measure.subject
        values = change.before[row], change.value[row]
        figure = _figure(design.name, measure.label, whom, measure.country, measure.unit, *values)
        error = math.sqrt(max(change.covariance[row, row], 1e-12))
        yield _Difference(replace(figure, series=series.id), error, series.min_size, measure.better)


def conclusion(figures: Sequence[SideFigure], harms: Sequence[Finding]) -> tuple[Verdict, str]:
    """The verdict, and its sentence."""
    if harms:
        return "harmful", harms[0].summary
    if not figures:
        return "inconclusive", "Nothing was measured on both sides, so they cannot be compared."
    better, worse, different = (_for_whom(figures, c) for c in ("better", "worse", "different"))
    if better and worse:
        return "mixed", f"The candidate is better {better}, and worse {worse}."
    if worse:
        return "worse", f"The candidate is worse {worse}, and clearly better for no one."
    if better:
        return "better", f"The candidate is better {better}, and clearly worse for no one."
    if different:
        return "different", f"Neither side is clearly better, but they differ {different}."
    return "same", "The two sides cannot be told apart on anything that was measured."


def _for_whom(figures: Sequence[SideFigure], change: str) -> str:
    whom = dict.fromkeys(figure.whom for figure in figures if figure.change == change)
    named = [name for name in whom if name]
    return f"for {listed(named)}" if named else "on average" if whom else ""
