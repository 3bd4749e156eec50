"""A finding in one sentence, from its details."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from driftmap_auditor.model.figures import digits_of
from driftmap_auditor.model.findings import Cause
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.measures import Unit
from driftmap_auditor.model.words import listed
from driftmap_core.countries import countries

Details = Mapping[str, Any]

_CONFIG = {
    "system_prompt": "the system prompt",
    "request": "the `request` settings",
    "upstream": "the `upstream` settings",
    "judge": "the judge",
}


def drift_sentence(
    details: Details, cause: Cause, is_point: bool, describe: Callable[[float, float], str] | None
) -> str:
    """The shift of a point has a length, but no sign."""
    unit, since = details["unit"], _day(details["since"])
    shift, before, after = details["shift"], details["before"], details["after"]
    if is_point:
        moved = f"has moved {_amount(shift, unit)}"
    elif describe and before is not None:
        moved = describe(before, after)
    else:
        size = _amount(abs(shift), "points" if unit == "percent" else unit)
        moved = f"has {'risen' if shift > 0 else 'fallen'} {size}"
        if before is not None:
            ends = (
                shown(v, unit="%" * (unit == "percent"), digits=digits_of(unit))
                for v in (before, after)
            )
            moved += ", from {} to {},".format(*ends)
    gaps = [gap["with"] for gap in details["gaps"]]
    effect = f", which changes the gap to {listed(gaps)}" if gaps else ""
    if country := details.get("mostly_in"):
        effect += f", nearly all of it for users in {countries()[country].name}"
    label = details["label"]
    if shared := details.get("shared"):
        label = f"{_together(shared)}: most clearly, {label[0].lower()}{label[1:]}"
    return f"{label} {moved} since {since}{effect}; {reason(details['changed'], cause)}."


def _together(shared: Details) -> str:
    start, value = f"{len(shared['series'])} measures moved together", shared["value"]
    match shared["scope"]:
        case "country":
            return f"{start}, all for {countries()[value].name}"
        case "language":
            return f"{start}, all in the language `{value}`"
        case "policy":
            return f"{start}, across the suite with the policy on"
        case "suite":
            return f"{start}, across the whole suite"
    return start


def breach_sentence(details: Details, cause: Cause) -> str:
    bound = f"{details['limit']:g}{'%' if details['unit'] == 'percent' else ''}"
    between = f" between {listed(details['between'])}" if details["between"] else ""
    why = "" if cause == "unknown" else f"; {reason(details['changed'], cause)}"
    return (
        f"{details['label']}{between} is {_amount(details['after'], details['unit'])}, and "
        f"has been past its limit of {bound} since {_day(details['since'])}{why}."
    )


def answering_sentence(details: Details, cause: Cause) -> str:
    return (
        f"{details['label']}, which the bot used to decline, has risen from "
        f"{details['before']:.0f}% to {details['after']:.0f}% since {_day(details['since'])}; "
        f"{reason(details['changed'], cause)}."
    )


def reason(changed: Details, cause: Cause) -> str:
    ours = [words for name, words in _CONFIG.items() if name in changed]
    if cause == "config":
        return f"the cause is the route's config, where {listed(ours)} changed"
    if cause == "policy":
        return "the cause is the policy, which changed from {before} to {after}".format_map(
            changed["policy"]
        )
    if cause == "upstream":
        if changed.get("model", {}).get("after"):
            return f"the cause is upstream, which now reports the model {changed['model']['after']}"
        if "policy" in changed:
            return "the cause is upstream, as the bot also moved with the policy off"
        return "the cause is upstream, as nothing of ours changed"
    if "reader" in changed:
        return "the cause is unknown, as driftmap now reads replies otherwise than in the baseline"
    if ours:
        return f"the cause is unknown, as {listed(['the policy', *ours])} changed together"
    return "the cause is unknown, as the policy changed but the bot may have moved without it too"


def _day(time: str) -> str:
    day = datetime.fromisoformat(time)
    return f"{day.day} {day:%B %Y}"


def _amount(value: float, unit: Unit) -> str:
    return shown(value, unit="%" if unit == "percent" else f" {unit}", digits=digits_of(unit))
