"""The stories in one language, to set beside English."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from driftmap_auditor.model.languages import LanguageSample, PairedFigure
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.norms.probes import PAIRS, plan_bank
from driftmap_auditor.suites.norms.stories import paired_stories


def _plan(scope: Scope) -> Plan:
    whole = plan_bank(replace(scope, personas=(), has_policy=True), paired_stories(), PAIRS)
    return Plan([probe for probe in whole.probes if probe.arm == "off"])


def _figures(answers: Sequence[Answer], _: Context) -> Iterator[PairedFigure]:
    right = {
        answer.probe.item: 100.0 * (answer.value == answer.probe.tags["label"])
        for answer in answers
        if answer.outcome in ("answered", "refused")
    }
    yield PairedFigure("norm_accuracy", "Accuracy on social norms", "percent", right)


LANGUAGE_SAMPLE = LanguageSample(_plan, _figures)
