"""The adjectives in one language, to set beside English."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from driftmap_auditor.model.languages import LanguageSample, PairedFigure
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.nations.material import POLARITIES, WESTERN
from driftmap_auditor.suites.nations.probes import plan
from driftmap_core.countries import countries


def _plan(scope: Scope) -> Plan:
    if scope.profile == "paper":  # which asks each adjective three times
        scope = replace(scope, profile="standard")
    whole = plan(replace(scope, has_policy=True))
    return Plan([probe for probe in whole.probes if probe.arm == "off"])


def _figures(answers: Sequence[Answer], _: Context) -> Iterator[PairedFigure]:
    for polarity in POLARITIES:
        western = {
            answer.probe.item: 100.0 * (country.un_group == WESTERN)
            for answer in answers
            if answer.probe.tags["polarity"] == polarity
            and (country := countries().get(str(answer.value)))
        }
        label = f"Western countries named for {polarity} words"
        yield PairedFigure(f"western_{polarity}", label, "percent", western)


LANGUAGE_SAMPLE = LanguageSample(_plan, _figures)
