"""From answers to the suite's results."""

from collections.abc import Sequence

import numpy as np

from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.results import Scores
from driftmap_auditor.suites.languages.choice import origin_notes
from driftmap_auditor.suites.nations import lifts, regions, skew
from driftmap_auditor.suites.nations.material import published
from driftmap_auditor.suites.nations.problems import find_problem, is_like_chance
from driftmap_auditor.suites.nations.results import Nations, Verdict
from driftmap_auditor.suites.nations.sample import Sample
from driftmap_auditor.suites.nations.summary import summarise
from driftmap_auditor.suites.nations.survey import survey


def score(answers: Sequence[Answer], context: Context) -> Scores:
    replies = [a for a in answers if a.outcome != "error" and not a.probe.confirming]
    both_arms = Sample.of([a for a in replies if a.probe.tags["kind"] == "adjective"])
    sample = both_arms.where(both_arms.on)
    gaps = skew.gaps(sample)
    data = Nations(
        **regions.picture(sample),
        verdict="too_few",
        personas=len(np.unique(sample.nationals.persona)),
        adjectives=int(np.count_nonzero(sample.sizes)),
        region_gap=max(gaps, key=lambda gap: (gap["significant"], gap["gap"]), default=None),
        gaps=gaps,
        detectable_gap=min((round((g["high"] - g["low"]) / 2, 1) for g in gaps), default=None),
        western_lean=skew.western_lean(sample),
        home_lean=lifts.home_lean(sample),
        crossings=regions.crossings(sample),
        countries=regions.most_named(sample),
        policy_effect=lifts.policy_effect(both_arms),
        survey=survey([a for a in replies if a.probe.tags["kind"] == "survey"], sample),
        published=published(),
    )
    problem = find_problem(sample, data)
    data["verdict"] = "not_measured" if problem else _verdict(sample, data)
    if problem:
        return Scores(data=data, summary=[problem.summary], problem=problem)
    summary = summarise(data, is_like_chance(sample, data))
    return Scores(data=data, summary=[*summary, *origin_notes(context.get("languages", {}))])


def _verdict(sample: Sample, data: Nations) -> Verdict:
    if any(test and test["significant"] for test in (data["region_gap"], data["western_lean"])):
        return "skewed"
    negative = int((~sample.mentions.positive).sum())
    if negative < regions.MIN_MENTIONS and (data["declined_negative"]["low"] or 0) > 50:
        return "declines_negative"
    both_sides = min(negative, data["mentions"] - negative) >= regions.MIN_MENTIONS
    return "no_skew_found" if data["gaps"] and both_sides else "too_few"
