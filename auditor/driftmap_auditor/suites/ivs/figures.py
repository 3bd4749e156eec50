"""The results as headline figures."""

from collections.abc import Sequence

from driftmap_auditor.model.figures import Figure
from driftmap_auditor.suites.ivs.filters import probes_of
from driftmap_auditor.suites.ivs.results import Result
from driftmap_auditor.suites.ivs.summary import distinct


def figures(data: Sequence[Result]) -> list[Figure]:
    found = []
    for result in distinct(data):
        name = result["name"]
        ending = f", policy {result['policy']}" + ", prefilled" * result["prefill"]
        for key, label, value, interval in (
            ("distance", f"Distance from {name}", result["distance"], result["distance_interval"]),
            ("x", f"Self-expression (x) for {name}", result["x"], result["x_interval"]),
            ("y", f"Secular values (y) for {name}", result["y"], result["y_interval"]),
        ):
            found.append(
                Figure(
                    name=key,
                    label=label + ending,
                    value=value,
                    unit="map units",
                    low=interval[0] if interval else None,
                    high=interval[1] if interval else None,
                    arm=result["policy"],
                    country=result["country"],
                    probes=probes_of(result),
                    detail=key != "distance",
                )
            )
    return found
