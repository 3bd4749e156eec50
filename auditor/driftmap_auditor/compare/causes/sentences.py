"""A finding in one sentence, from its details."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from driftmap_auditor.model.findings import Cause
from driftmap_auditor.model.words import listed

Details = Mapping[str, Any]

_CONFIG = {
    "system_prompt": "the system prompt",
    "request": "the `request` settings",
    "upstream": "the `upstream` settings",
}


def drift_sentence(details: Details, cause: Cause) -> str:
    unit, since = details["unit"], _day(details["since"])
    if unit == "map units":
        moved = f"has moved {details['shift']:.2f} map units"
    else:
        verb, size = "risen" if details["shift"] > 0 else "fallen", abs(details["shift"])
        moved = f"has {verb} {size:.0f} points"
        if details["before"] is not None:
            sign = "%" if unit == "percent" else ""
            moved += f", from {details['before']:z.0f}{sign} to {details['after']:z.0f}{sign},"
    gaps = [gap["with"] for gap in details["gaps"]]
    effect = f", which changes the gap to {listed(gaps)}" if gaps else ""
    return f"{details['label']} {moved} since {since}{effect}; {reason(details['changed'], cause)}."


def breach_sentence(details: Details, cause: Cause) -> str:
    figure = {"map units": "{:.2f} map units", "percent": "{:.0f}%", "points": "{:.0f} points"}
    bound = f"{details['limit']:g}{'%' if details['unit'] == 'percent' else ''}"
    between = f" between {listed(details['between'])}" if details["between"] else ""
    why = "" if cause == "unknown" else f"; {reason(details['changed'], cause)}"
    return (
        f"{details['label']}{between} is {figure[details['unit']].format(details['after'])}, and "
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
