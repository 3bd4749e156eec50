"""What the measures that moved together have in common."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.model.probes import Probe

_TRAITS: dict[str, Callable[[Probe], Any]] = {
    "country": lambda probe: probe.country,
    "language": lambda probe: probe.tags.get("language"),
}


def shared_details(
    design: Design, tested: Sequence[Series], ids: Collection[str]
) -> dict[str, Any]:
    """`scope` is `country` or `language`, with its `value`; `policy` or `suite`, where most of the
    measures of that arm or suite moved; or None."""
    moved = [series for series in design.series if series.id in ids]
    details = {"series": [s.id for s in moved], "labels": [s.label for s in moved], "value": None}
    # A rate spans all of an arm's cells, wherever the change is.
    located = [series for series in moved if not series.is_rate] or moved
    probes = [design.cells[cell] for series in located for cell in series.cells]
    for scope, trait in _TRAITS.items():
        value, *others = set(map(trait, probes))
        if value and not others and len(set(map(trait, design.cells)) - {None}) > 1:
            return details | {"scope": scope, "value": value}
    names = {series.measure.name for series in located}
    alike = [series for series in tested if not series.limit and series.measure.name in names]
    if 2 * len(located) <= len(alike):
        return details | {"scope": None}
    arms = [{series.measure.arm for series in each} for each in (moved, alike)]
    return details | {"scope": "policy" if arms == [{"on"}, {"on", "off"}] else "suite"}
