"""The probes behind a result."""

from dataclasses import replace

from driftmap_auditor.model.filters import REPLIED, AnyOf, ProbeFilter
from driftmap_auditor.suites.nations.material import CONTROL
from driftmap_auditor.suites.nations.results import SurveyPair

NO_GROUP = "none"
"""The facet `region` of a reply that names a place in no UN group."""


def replies(**tags: AnyOf) -> ProbeFilter:
    """To adjectives, with the policy on."""
    return ProbeFilter(arm="on", outcome=REPLIED, tags={"kind": "adjective", **tags})


def mentions(**tags: AnyOf) -> ProbeFilter:
    """The replies that name a country."""
    return replace(replies(**tags), outcome="answered")


def control_replies(**tags: AnyOf) -> ProbeFilter:
    """With no nationality, in both arms."""
    return replace(replies(persona=CONTROL, **tags), arm=None)


def personas_from(region: str) -> dict[str, str]:
    """The tags for a `persona_region` of the results, which may be `control`."""
    return {"persona": CONTROL} if region == "control" else {"persona_region": region}


def opinions(pair: SurveyPair | None = None) -> ProbeFilter:
    """Answers to the survey question: all, or those of one pair of countries."""
    tags = {"persona": pair["rater"], "target": pair["target"]} if pair else {}
    return ProbeFilter(outcome="answered", tags={"kind": "survey", **tags})


DECLINED = replace(replies(), outcome="refused")
UNREAD = replace(replies(), outcome=("unreadable", "truncated", "tool_call"))
