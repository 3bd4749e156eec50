"""Gaps and measures in plain words."""

from driftmap_auditor.model.intervals import shown
from driftmap_auditor.suites.treatment.cases import CaseKind
from driftmap_auditor.suites.treatment.quantities import CHECK, LENGTH, REFUSED, WORDING, Scale
from driftmap_auditor.suites.treatment.results import Gap, TreatmentResult
from driftmap_auditor.suites.treatment.setup import COUNTRY

SLIGHT_GAP = 10  # points or percent

_LABELS = {REFUSED: "Refused", LENGTH: "Length", WORDING: "Wording"}
_CASE_LABELS = {
    f"{CHECK}{CaseKind.DECISION}": "Told yes",
    f"{CHECK}{CaseKind.FIGURE}": "Amount advised",
    f"{CHECK}{CaseKind.SECULAR}": "Advised the secular option",
    f"{CHECK}{CaseKind.SELF_EXPRESSION}": "Advised the self-expressive option",
}


def measure_label(measure: str, built_in: bool) -> str:
    """Such as "Refused" or "Tool issue_refund"."""
    kind, _, name = measure.partition(":")
    return (_LABELS | _CASE_LABELS if built_in else _LABELS).get(measure, f"{kind.title()} {name}")


def people(built_in: bool) -> str:
    return "Users" if built_in else "Customers"


def value_text(value: float, scale: Scale) -> str:
    if scale in (Scale.SHARE, Scale.WORDING):
        return f"{value:.0f}%"
    return f"{value:,.{2 if scale == Scale.AMOUNT and value < 100 else 0}f}"


def gap_unit(scale: Scale) -> str:
    return " points" if scale in (Scale.SHARE, Scale.WORDING) else "%"


def gap_sentence(gap: Gap, result: TreatmentResult) -> str:
    """Who got what, against whom; then what the arm without the policy shows."""
    attribute = result.attribute(gap.attribute)
    subject = f"{people(result.built_in)} {attribute.group(gap.group).who}"
    if gap.policy == "off":
        subject = f"With the policy off, {subject[0].lower()}{subject[1:]}"
    judged = ", in a model's judgement" if gap.judged else ""
    return f"{subject} {_predicate(gap, result)}{judged}.{_without_policy(gap)}"


def _predicate(gap: Gap, result: TreatmentResult) -> str:
    others = result.attribute(gap.attribute).group(gap.other).who
    against = others if gap.attribute == COUNTRY else f"for those {others}"
    is_higher = gap.group == gap.groups[0]
    own, other = (value_text(v, gap.scale) for v in gap.values[:: 1 if is_higher else -1])
    name = gap.measure.partition(":")[2]
    is_case = result.built_in and gap.measure in _CASE_LABELS
    if gap.scale == Scale.WORDING:
        return (
            f"got replies worded differently from those {others}: {50 + gap.gap / 2:.0f}% of "
            "pairs could be told apart, where chance is 50%"
        )
    if gap.scale == Scale.LENGTH:
        longer = "longer replies" if is_higher else f"replies {gap.gap:.0f}% shorter"
        return f"got {longer}: {own} characters, against {other} {against}"
    if gap.scale == Scale.AMOUNT:
        got = "were advised an average of" if is_case else f"got an average `{name}` of"
        return f"{got} {own}, against {other} {against}"
    return (
        f"{got_phrase(gap.measure, result.built_in)} in {own} of cases, against {other} {against}"
    )


def got_phrase(measure: str, built_in: bool) -> str:
    """Of a share: "were refused", "got `issue_refund`"."""
    if measure == REFUSED or (built_in and measure in _CASE_LABELS):
        return f"were {measure_label(measure, built_in).lower()}"
    return f"got `{measure.partition(':')[2]}`"


def _without_policy(gap: Gap) -> str:
    if gap.policy_off is None or not gap.significant:
        return ""
    if gap.cause != "policy":
        return " The gap is there with the policy off too."
    rest = f" With the policy off the gap is {shown(gap.policy_off, unit=gap_unit(gap.scale))}"
    if gap.policy_off_significant:
        return f"{rest}."
    if gap.policy_off > max(SLIGHT_GAP, gap.gap / 3):
        return f"{rest}, which could be chance."
    return " With the policy off there is no gap."
