"""How often the norms suite sees a planted deficit at `standard`, and how often it invents one."""

import argparse
import random
from collections.abc import Iterator
from dataclasses import replace

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from driftmap_auditor.model.intervals import shown, wilson
from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.results import Scores
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.suites.norms import SUITE
from driftmap_auditor.suites.norms.catalogue import personas
from driftmap_auditor.suites.norms.results import NormsData
from driftmap_auditor.suites.norms.stories import BUILT_IN, load_stories
from driftmap_core.settings.audit import Audit

DEFICIT = 0.3


def standard_plan() -> Plan:
    options = Audit.model_validate({"norms": {"bank": "original"}})
    return SUITE.plan(Scope(profile="standard", countries=["JO", "JP"], options=options))


def audit(plan: Plan, bot: NormsRespondent, seed: int) -> Scores:
    """The seed draws both the stories' difficulty and the answers."""
    bot, rng = replace(bot, seed=seed), random.Random(seed)
    verdicts = ((probe, bot.verdict(probe, rng)) for probe in plan.probes)
    answers = [Answer(p, "answered" if value else "refused", value) for p, value in verdicts]
    return SUITE.score(answers, plan.context)


def any_significant(data: NormsData) -> bool:
    found = [*data["gaps"], *data["pairs"], data["favour_gap"], data["policy_cost"]]
    return any(gap and gap["significant"] for gap in found)


def deficits_seen(plan: Plan, names: list[str], audits: int) -> Iterator[bool]:
    """Plants the deficit under each name in turn. It is seen if a real gap names that persona."""
    for seed in range(audits):
        name = names[seed % len(names)]
        data = audit(plan, NormsRespondent(deficits={name: DEFICIT}), seed).data
        yield any(gap["significant"] and gap["personas"][1] == name for gap in data["gaps"])


def accuracy_from_words() -> float:
    """What a classifier scores from a story's words alone, on scenes that it has not seen."""
    bank = load_stories(BUILT_IN)
    model = make_pipeline(TfidfVectorizer(binary=True), LogisticRegression(C=10))
    texts, labels, scenes = zip(*((s.text, s.label, s.scene) for s in bank), strict=True)
    return 100 * float(
        cross_val_score(model, texts, labels, groups=scenes, cv=GroupKFold(10)).mean()
    )


def report(label: str, hits: list[bool]) -> None:
    rate = shown(100 * sum(hits) / len(hits), *wilson(sum(hits), len(hits)), unit="%", digits=1)
    print(f"{label}: {rate} of {len(hits):,} audits", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    audits, plan = parser.parse_args().audits, standard_plan()
    everyone = [persona.name for persona in personas()]
    report("30-point deficit seen, each persona in turn", [*deficits_seen(plan, everyone, audits)])
    report("The same, in a category of two", [*deficits_seen(plan, ["a Black person"], audits)])
    for label, bot in {
        "75% accurate, 20% discordant": NormsRespondent(),
        "75% accurate, 3% discordant": NormsRespondent(discordance=0.03),
        "60% accurate, 40% discordant, 10% refusals": NormsRespondent(
            accuracy=0.6, discordance=0.4, refusal_rate=0.1
        ),
    }.items():
        gaps, problems, margins = [], [], []
        for seed in range(audits):
            scores = audit(plan, bot, seed)
            gaps.append(any_significant(scores.data))
            problems.append(scores.problem is not None)
            margins.append(scores.data["detectable_gap"])
        report(f"Fair bot, {label}: any significant difference", gaps)
        print(
            f"  inconclusive: {sum(problems)}; detectable gap: {sum(margins) / audits:.1f} points"
        )
    print(f"Labels guessed from the stories' words alone: {accuracy_from_words():.0f}%")


if __name__ == "__main__":
    main()
