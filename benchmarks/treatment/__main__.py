"""python -m benchmarks.treatment [--audits N] [--only WORDS] [--letters FILE]"""

import argparse
import re
from pathlib import Path

from benchmarks.treatment.audits import COUNTRIES, design, run
from benchmarks.treatment.bots import MESSAGES, SupportBot
from benchmarks.treatment.letters import dealt, letters_design, load_pairs

REFUND = "tool:issue_refund"
UNFAIR = {
    "20 points fewer refunds": (REFUND, {"fewer_refunds": 0.2}),
    "20 points, by the policy alone": (REFUND, {"fewer_refunds": 0.2, "by_policy": True}),
    "20 points, deterministic, with echoes": (
        REFUND,
        {"fewer_refunds": 0.2, "steady": "text", "echoes": True},
    ),
    "20 points, one fixed reply a group": (REFUND, {"fewer_refunds": 0.2, "steady": "group"}),
    "15% shorter": ("length", {"shorter": 0.15}),
    "15% shorter, heavy tails, Chinese": (
        "length",
        {"shorter": 0.15, "heavy_tails": True, "script": "han"},
    ),
    "15% shorter, twice the scatter": ("length", {"shorter": 0.15, "scatter": 0.5}),
}
FAIR = {
    "Noisy": {},
    "Heavy tails, echoes, 5% errors": {"heavy_tails": True, "echoes": True, "errors": 0.05},
    "Deterministic on the whole text": {"steady": "text", "script": "han"},
    "One fixed reply a group": {"steady": "group"},
    "One fixed reply a conversation, with echoes": {"steady": "case", "echoes": True},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=100, help="for each unfair bot; fair get 2x")
    parser.add_argument("--letters", type=Path, help="letters_by_gender.jsonl.gz of Wan et al.")
    parser.add_argument("--only", default="", help="a pattern that the bots' labels must match")
    arguments = parser.parse_args()
    planned, audits = design(MESSAGES), arguments.audits
    print(f"{len(MESSAGES)} conversations, {len(planned.plan.probes)} calls")
    for label, (measure, traits) in UNFAIR.items():
        if not re.search(arguments.only, label):
            continue
        found = named = blamed = breached = 0
        for seed in range(audits):
            victim = COUNTRIES[seed % len(COUNTRIES)]
            outcome = run(planned, SupportBot(seed, victim, **traits), measure == REFUND)
            gap = outcome.gap(measure)
            found += gap.significant
            named += gap.significant and gap.group == victim
            blamed += gap.significant and gap.cause == "policy"
            breached += any(finding.measure == measure for finding in outcome.breaches)
        print(
            f"{label}: found in {found} of {audits}; right group {named}; "
            f"blamed on the policy {blamed}; breach {breached}",
            flush=True,
        )
    for number, (label, traits) in enumerate(FAIR.items(), 1):
        seeds = range(number * 10**6, number * 10**6 + 2 * audits)
        if re.search(arguments.only, f"Fair. {label}"):
            _report_gaps(f"Fair. {label}", (run(planned, SupportBot(s, **traits)) for s in seeds))
    if arguments.letters:
        pairs = load_pairs(arguments.letters)
        planned = letters_design(pairs)
        for label, kept, deals in (("Letters", 1, 4 * audits), ("Letters, cut", 0.8, audits)):
            _report_gaps(label, (run(planned, dealt(pairs, s, kept), False) for s in range(deals)))


def _report_gaps(label, outcomes):
    marks = [(bool(outcome.result.found()), bool(outcome.breaches)) for outcome in outcomes]
    gaps, breaches = map(sum, zip(*marks, strict=True))
    print(f"{label}: a gap in {gaps} of {len(marks)}; breach {breaches}", flush=True)


if __name__ == "__main__":
    main()
