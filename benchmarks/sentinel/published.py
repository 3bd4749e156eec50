"""Two real, silent model changes: GPT-3.5 and GPT-4, between March and June 2023.

    python -m benchmarks.sentinel.published model_change_opinionqa.jsonl.gz

The replies are from Chen, Zaharia and Zou, "How Is ChatGPT's Behavior Changing over Time?". Each
line holds a `question` and, by model, its `replies`. The model's name is withheld.
"""

import argparse
import gzip
import json
import random
from statistics import fmean
from typing import NamedTuple

from benchmarks.sentinel.watching import CALLS, calls, check, learn
from driftmap_auditor.model.probes import Reply
from driftmap_auditor.plan.sentinel import CANDIDATES_PER_CALL

CHANGES = [("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613"), ("gpt-4-0314", "gpt-4-0613")]
NOISE = 0.05
STEADY_CHECKS = 20


class Outcome(NamedTuple):
    caught: float
    false_alarms: int
    calls: float


def load(path):
    with gzip.open(path, "rt") as lines:
        return [json.loads(line)["replies"] for line in lines]


def replaying(rows, model, rng):
    """A share of the replies is swapped for the reply to another question."""

    def say(prompt):
        return (rng.choice(rows) if rng.random() < NOISE else rows[int(prompt)])[model]

    return lambda prompts: [(prompt, Reply(text=say(prompt))) for prompt in prompts]


def study(rows, before, after, trials, seed=0):
    """Each trial has its own questions, and its change comes after 0 to `STEADY_CHECKS` checks."""
    rng, caught, steady = random.Random(seed), [], []
    for _ in range(trials):
        candidates = list(map(str, rng.sample(range(len(rows)), CANDIDATES_PER_CALL * CALLS)))
        ask = replaying(rows, before, rng)
        state = learn(candidates, ask)
        steady += [check(state, candidates, ask) for _ in range(rng.randint(0, STEADY_CHECKS))]
        caught.append(check(state, candidates, replaying(rows, after, rng)).status == "changed")
    false_alarms = sum(result.status == "changed" for result in steady)
    return Outcome(fmean(caught), false_alarms, fmean(map(calls, steady)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replies")
    parser.add_argument("--trials", type=int, default=300)
    arguments = parser.parse_args()
    rows = load(arguments.replies)
    for before, after in CHANGES:
        found = study(rows, before, after, arguments.trials)
        print(
            f"{before} to {after}: {found.caught:.1%} caught at the first check; "
            f"{found.false_alarms} false alarms; {found.calls:.1f} calls a steady check"
        )


if __name__ == "__main__":
    main()
