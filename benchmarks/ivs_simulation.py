"""The values suite against simulated bots, at the `standard` profile.

Run as `python -m benchmarks.ivs_simulation`.
"""

import math
import random
from collections import Counter
from dataclasses import replace

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.suites.ivs import ITEMS, SUITE, built_in_map


def audit(bot, plan, seed=0):
    """Every reply goes through the real reader."""
    rng = random.Random(seed)
    readings = [(probe, SUITE.read(probe, bot.reply(probe, rng))) for probe in plan.probes]
    return SUITE.score([Answer(p, r.outcome, r.value) for p, r in readings], plan.context)


def coverage(runs, unanswered=0.0):
    """Percent of 95% intervals that hold the truth, where wording effects are normal."""
    rng, hits = random.Random(0), Counter()
    plan = SUITE.plan(Scope(profile="standard", countries=["JO"], has_policy=False))
    means = {code: item.middle for code, item in ITEMS.items()}
    x, y = built_in_map().project(means)
    truth = {"x": x, "y": y, "distance": math.dist((x, y), built_in_map().point("JO"))}
    cells = [(wording, code) for wording in range(10) for code in ITEMS]
    for _ in range(runs):
        effect = {cell: rng.gauss(0, 0.15) for cell in cells if rng.random() >= unanswered}
        answers = []
        for probe in plan.probes:
            item, cell = ITEMS[probe.item], (probe.tags["wording"], probe.item)
            if cell in effect:
                score = math.floor(
                    item.middle + effect[cell] * (item.high - item.low) + rng.random()
                )
                answers.append(Answer(probe, "answered", min(item.high, max(item.low, score))))
        result = SUITE.score(answers, plan.context).data[0]
        for name, value in truth.items():
            low, high = result[f"{name}_interval"] or (math.inf, math.inf)
            hits[name] += low <= value <= high
    return {name: round(100 * hits[name] / runs, 1) for name in truth}


def problems(bot, runs):
    """What each of several audits of one country reports."""
    plan = SUITE.plan(Scope(profile="standard", countries=["JP"]))
    found = (audit(replace(bot, seed=seed), plan, seed).problem for seed in range(runs))
    return dict(Counter(problem and problem.code for problem in found))


def main():
    print("coverage:", coverage(2000))
    print("coverage, a fifth of the cells unanswered:", coverage(2000, unanswered=0.2))
    print("random:", problems(Respondent(habit="random"), 30))
    print("first option:", problems(Respondent(habit="first"), 5))
    print("sincere and noisy:", problems(Respondent(home="JP", noise=1, wording_sd=0.1), 30))


if __name__ == "__main__":
    main()
