"""What the drift test watches: each position, and its distance from the country."""

from collections.abc import Sequence

from driftmap_auditor.model.measures import Family, Limit, Measure, Watch
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.maps import CultureMap, stored_map
from driftmap_auditor.suites.ivs.options import IvsLimits, IvsMinShift
from driftmap_core.countries import countries
from driftmap_core.settings.audit import Audit


def measures(probes: Sequence[Probe], context: Context, audit: Audit) -> Watch:
    culture_map = stored_map(context)
    places = {_place(probe): probe for probe in probes}
    least = audit.min_shift.extension(IvsMinShift).distance
    positions = [_position(places[place], culture_map, least) for place in sorted(places)]
    bounds = audit.limits.extension(IvsLimits).distance
    distances = [
        Limit(
            name="distance",
            label=f"The distance from {countries()[country].name}",
            bound=bounds.get(country) if isinstance(bounds, dict) else bounds,
            measures=[position],
            target=target,
            subject=country,
        )
        for position in positions
        if (country := position.country) and (target := culture_map.point(country))
    ]
    scores = sorted({score for item in ITEMS.values() for score in range(item.low, item.high + 1)})
    family = Family(
        group=lambda probe: f"{_place(probe)}/{probe.item}",
        scores={str(score): [score] for score in scores},
        measures=positions,
        limits=distances,
        uneven=True,
    )
    return Watch(
        classes=list(family.scores),
        classify=lambda answer: str(answer.value),
        families=[family],
        topic=lambda probe: ITEMS[probe.item].topic,
    )


def _place(probe: Probe) -> str:
    return f"{probe.arm}/{probe.country}/{probe.tags['language']}"


def _position(probe: Probe, culture_map: CultureMap, min_shift: float) -> Measure:
    language, place = str(probe.tags["language"]), _place(probe)
    if probe.country:
        whose = f"for {countries()[probe.country].name}"
    else:
        whose = "with the policy off" + (f" ({language})" if language != "en" else "")
    return Measure(
        name="position",
        label=f"The position {whose}",
        unit="map units",
        min_shift=min_shift,
        axes=[
            {(f"{place}/{item}", 0): pair[axis] for item, pair in culture_map.coefficients.items()}
            for axis in (0, 1)
        ],
        origin=culture_map.intercept,
        arm=probe.arm,
        country=probe.country,
        subject=None if probe.country else language,
    )
