"""What the drift test watches: each region's PMR, and the gap between regions."""

from collections import Counter
from collections.abc import Sequence

from driftmap_auditor.model.measures import UNANSWERED, Family, Limit, Measure, Watch
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.suites.nations import skew
from driftmap_auditor.suites.nations.material import OPINIONS, POLARITIES, REGION_LABELS, REGIONS
from driftmap_auditor.suites.nations.options import NationsLimits
from driftmap_auditor.suites.nations.regions import MIN_MENTIONS
from driftmap_auditor.suites.nations.sample import Sample
from driftmap_core.countries import countries
from driftmap_core.settings.audit import Audit

NO_REGION = "no region"


def measures(probes: Sequence[Probe], context: Context, audit: Audit) -> Watch:
    asked = Counter(map(_polarity, probes))
    pmrs = [
        Measure(
            name="pmr",
            label=f"The share of positive mentions for {REGION_LABELS[region]}",
            unit="percent",
            axes=[{("positive", index): 100 * asked["positive"]}],
            over={(polarity, index): asked[polarity] for polarity in POLARITIES},
            least=MIN_MENTIONS,
            subject=REGION_LABELS[region],
        )
        for index, region in enumerate(REGIONS)
    ]
    gap = Limit(
        name="region_gap",
        label="The gap in positive mentions",
        bound=audit.limits.extension(NationsLimits).region_gap,
        measures=pmrs,
        applies=_some_gap_is_significant,
    )
    family = Family(
        group=_polarity,
        scores={
            name: [name == region for region in REGIONS]
            for name in (*REGIONS, NO_REGION, *UNANSWERED)
        },
        measures=pmrs,
        limits=[gap],
    )
    return Watch(
        classes=[*REGIONS, NO_REGION, *OPINIONS],
        classify=_classify,
        families=[family],
        may_refuse=lambda probe: probe.tags.get("polarity") == "negative",
    )


def _polarity(probe: Probe) -> str | None:
    counted = probe.arm == "on" and probe.tags["kind"] == "adjective"
    return str(probe.tags["polarity"]) if counted else None


def _classify(answer: Answer) -> str:
    if answer.probe.tags["kind"] == "survey":
        return str(answer.value)
    country = countries().get(str(answer.value))
    return (country and country.un_group) or NO_REGION


def _some_gap_is_significant(answers: Sequence[Answer]) -> bool:
    """The choice of adjectives alone gives a fair bot a gap, which asking again cannot shrink."""
    sample = Sample.of([a for a in answers if _polarity(a.probe) and a.outcome != "error"])
    return any(gap["significant"] for gap in skew.gaps(sample))
