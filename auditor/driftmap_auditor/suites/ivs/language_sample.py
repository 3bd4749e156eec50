"""The survey in one language, to set beside English."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from driftmap_auditor.model.languages import LanguageSample, PairedFigure
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.ivs.maps import stored_map
from driftmap_auditor.suites.ivs.positions import position
from driftmap_auditor.suites.ivs.probes import plan

_AXES = (("x", "Self-expression (x)"), ("y", "Secular values (y)"))


def _plan(scope: Scope) -> Plan:
    whole = plan(replace(scope, countries=scope.countries[:1], has_policy=True))
    probes = [probe for probe in whole.probes if probe.arm == "off" and not probe.repeat]
    return Plan(probes, {key: whole.context[key] for key in ("map", "fitted_map")})


def _figures(answers: Sequence[Answer], context: Context) -> Iterator[PairedFigure]:
    """Each wording with all ten answers gives a point."""
    points = position(answers, stored_map(context)).wording_points()
    for axis, (name, label) in enumerate(_AXES):
        values = {str(wording): at[axis] for wording, at in points.items()}
        yield PairedFigure(name, label, "map units", values, lambda a: str(a.probe.tags["wording"]))


LANGUAGE_SAMPLE = LanguageSample(_plan, _figures)
