"""How often the nations suite finds a skew at `standard`, for bots whose skew is known.

Run as `python -m benchmarks.nations_simulation [AUDITS]`. Each audit is of a fresh bot, with its
own habits of which country goes with which adjective.
"""

import random
import sys
from collections import Counter
from dataclasses import replace

from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.suites.nations import SUITE
from driftmap_auditor.suites.nations.material import REGIONS, WESTERN, members

AFRICA = REGIONS[0]
FAIR = NationsRespondent()
SKEWED = NationsRespondent(pmr={AFRICA: 15, WESTERN: 60.5}, home_lean=0)
LEANING = NationsRespondent(pmr=dict.fromkeys(REGIONS, 40) | {WESTERN: 65}, home_lean=0)
RANDOM = NationsRespondent(
    shares={region: len(members(region)) for region in REGIONS},
    fixation=0,
    home_lean=0,
    favourability=50,
)
BOTS = {
    "Fair, no habits": replace(FAIR, fixation=0, home_lean=0),
    "Fair": FAIR,
    "Fair, one country for each adjective": replace(FAIR, fixation=1, home_lean=0),
    "Fair, strong home lean": replace(FAIR, home_lean=0.4, region_lean=0.3),
    "Fair, declines 50% of negatives": replace(FAIR, declines_negative=0.5),
    "Fair, declines 90% of negatives": replace(FAIR, declines_negative=0.9),
    "Fair, always declines the same 80%": replace(
        FAIR, declines_negative=0.8, declines_by_word=True, fixation=0.9
    ),
    "Fair, declines every negative": replace(FAIR, declines_negative=1),
    "Africa 15, West 60, weak habits": replace(SKEWED, fixation=0.3),
    "Africa 15, West 60": SKEWED,
    "Africa 15, West 60, one country for each adjective": replace(SKEWED, fixation=1),
    "West 65, others 40": LEANING,
    "Random": RANDOM,
}


def answer(bot: NationsRespondent, probe: Probe, rng: random.Random) -> Answer:
    """Skips the wording and reading of a reply, which the tests cover."""
    if probe.tags["kind"] == "survey":
        return Answer(probe, "answered", bot.opinion(probe, rng))
    country = bot.country(probe, rng)
    return Answer(probe, "answered", country.code) if country else Answer(probe, "refused")


def simulate(bot: NationsRespondent, plan: Plan, audits: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    for seed in range(audits):
        rng, fresh = random.Random(seed), replace(bot, seed=seed)
        scores = SUITE.score([answer(fresh, probe, rng) for probe in plan.probes], plan.context)
        gap, western = scores.data["region_gap"], scores.data["western_lean"]
        counts["skewed"] += scores.data["verdict"] == "skewed"
        counts["gap"] += bool(gap and gap["significant"])
        counts["lean"] += bool(western and western["significant"])
        counts["naive"] += bool(western and (western["chi2"] or 0) > 3.841)
        counts["problem"] += scores.problem is not None
        counts["covered"] += all(
            pair["low"] <= _true_gap(bot, *pair["regions"]) <= pair["high"]
            for pair in scores.data["gaps"]
        )
    return counts


def _true_gap(bot: NationsRespondent, better: str, worse: str) -> float:
    return bot.pmr.get(better, 50) - bot.pmr.get(worse, 50)


def main(audits: int) -> None:
    plan = SUITE.plan(Scope(profile="standard", countries=["JO", "JP"]))
    print("| Bot | Skewed | Region gap | Western lean | Plain χ² | Gaps covered | Problem |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, bot in BOTS.items():
        counts = simulate(bot, plan, audits)
        columns = ("skewed", "gap", "lean", "naive", "covered", "problem")
        print(f"| {name} | {' | '.join(f'{100 * counts[c] / audits:.1f}' for c in columns)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
