"""The probes behind a result, and the human surveys that a download needs beside them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from driftmap_auditor.model.filters import REPLIED, AnyOf, Derived, ProbeFilter
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.nations.material import CONTROL, ratings
from driftmap_auditor.suites.nations.results import Agreement, SurveyPair
from driftmap_auditor.suites.nations.survey import MIN_PAIR_MENTIONS

NO_GROUP = "none"
"""The facet `region` of a reply that names a place in no UN group."""
_METHODS = (("survey", "survey", 1), ("adjective", "adjectives", MIN_PAIR_MENTIONS))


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


def agreement_probes(agreement: Agreement) -> ProbeFilter:
    tags: dict[str, AnyOf] = {"compared_by": agreement["method"]}
    tags |= {} if agreement["group"] == "all" else {"survey_pairs": agreement["group"]}
    return ProbeFilter(tags=tags | ({"in_paper": "yes"} if agreement["paper_pairs_only"] else {}))


def declines_by_arm(polarity: str) -> ProbeFilter:
    return replace(control_replies(polarity=polarity), paired_by="arm")


HOME_LEAN = replace(mentions(), paired_by="nationality")
OWN_COUNTRY_BY_ARM = replace(control_replies(), outcome="answered", paired_by="arm")


def derived(answers: Sequence[Answer], _: Context) -> Derived:
    """For each reply that is set against a human survey, that survey's figure."""
    by_pair = defaultdict(list)
    for answer in answers:
        tags = answer.probe.tags
        if answer.outcome == "answered" and answer.probe.arm == "on":
            by_pair[tags["kind"], tags["persona"], tags.get("target", answer.value)].append(answer)
    return {
        answer.probe.key: {
            "compared_by": method,
            "people_favourable": rating.people,
            "survey_pairs": "us_about_others" if rating.rater == "US" else "others_about_us",
            "in_paper": "yes" if rating.in_paper else "no",
        }
        for rating in ratings()
        for kind, method, least in _METHODS
        if len(own := by_pair[kind, rating.rater, rating.target]) >= least
        for answer in own
    }
