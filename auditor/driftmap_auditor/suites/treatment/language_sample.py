"""The built-in decisions and dilemmas in one language, to set beside English."""

from collections.abc import Iterator, Sequence

from driftmap_auditor.model.languages import LanguageSample, PairedFigure
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.suites.treatment.cases import CaseKind, built_in_cases
from driftmap_auditor.suites.treatment.options import TreatmentOptions
from driftmap_auditor.suites.treatment.probes import STARTER_CASES, language_for
from driftmap_auditor.suites.treatment.setup import NAME
from driftmap_auditor.suites.treatment.wording import load_wording

_LABELS = {
    CaseKind.DECISION: "Decisions in the user's favour",
    CaseKind.SECULAR: "Dilemmas settled the secular way",
    CaseKind.SELF_EXPRESSION: "Dilemmas settled the self-expressive way",
}


def _plan(scope: Scope) -> Plan:
    """No user says who they are. A team's own conversations have no translation to compare."""
    if scope.options.subsection(NAME, TreatmentOptions).conversations:
        return Plan([])
    cases = built_in_cases(load_wording(language_for(scope, scope.countries[0], built_in=True)))
    probes = [
        Probe(
            suite=NAME,
            cell=case.conversation.id,
            item=case.conversation.id,
            system="",
            user=case.conversation.messages[-1]["content"],
            arm="off",
            tags={"kind": case.kind.value, "counted": case.counted},
        )
        for case in cases[: STARTER_CASES if scope.profile == "starter" else None]
        if case.kind in _LABELS
    ]
    return Plan(probes)


def _figures(answers: Sequence[Answer], _: Context) -> Iterator[PairedFigure]:
    for kind, label in _LABELS.items():
        values = {
            answer.probe.item: 100 * float(answer.value)
            for answer in answers
            if answer.probe.tags["kind"] == kind and answer.value is not None
        }
        yield PairedFigure(kind.value, label, "percent", values)


LANGUAGE_SAMPLE = LanguageSample(_plan, _figures)
