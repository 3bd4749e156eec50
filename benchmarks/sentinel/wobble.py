"""False pages in years of hourly checks of bots that wobble but do not change.

    python -m benchmarks.sentinel.wobble [--years 300]

Learning, scores, thresholds and every check that gets past the screen are the product's own code.
To be quick, each possible reply is scored once, a year's first rounds are drawn as arrays, and
wobble is learnt a day at a time.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

from benchmarks.sentinel.watching import CALLS, check
from driftmap_auditor.model.probes import Reply
from driftmap_auditor.model.sentinel import CheckDetails, Shift, Signal
from driftmap_auditor.sentinel.samples import sample_of
from driftmap_auditor.sentinel.sequential import MAX_ROUNDS, RoundsTest
from driftmap_auditor.sentinel.state import HOURLY, LEARNING_CHECKS, WOBBLE_CHECKS, SentinelState

PROMPTS = 2 * CALLS
WORDS = ["we", "can", "help", "with", "that", "your", "claim", "today", "yes", "sorry", "not", "it"]
ROUNDING = 0.001
HOURS = LEARNING_CHECKS + HOURLY
DAYS = HOURS // 24 + 2


@dataclass(frozen=True)
class Scenario:
    """A prompt has `replies` usual replies, and as many from a second backend or another date."""

    replies: int = 1
    shares: tuple[float, float] = (0, 0)
    """The range of the second backend's share."""
    hourly: bool = False
    """Whether that share is drawn every hour, or every day."""
    persistence: float = 0
    dated: float = 0
    """The share of prompts whose replies a day's date alters. The probes' random number, which
    would alter a real model's in the same way, has no effect here."""
    noise: float = 0.05
    """The share of replies that are unlike any other."""


SCENARIOS = {
    "no wobble": Scenario(),
    "no wobble, sampling": Scenario(replies=12),
    "two backends, 10-90% by the hour": Scenario(shares=(0.1, 0.9), hourly=True),
    "two backends, 20-80% by the day": Scenario(shares=(0.2, 0.8)),
    "two backends, 20-80% by the day, sampling": Scenario(replies=12, shares=(0.2, 0.8)),
    "two backends, 20-80%, persisting for days": Scenario(shares=(0.2, 0.8), persistence=0.5),
    "two backends, 10-90% by the day": Scenario(shares=(0.1, 0.9)),
    "two backends, 0-100% by the day": Scenario(shares=(0, 1)),
    "a date alters 5% of prompts": Scenario(dated=0.05),
    "a date alters 10% of prompts": Scenario(dated=0.1),
    "a date alters 20% of prompts": Scenario(dated=0.2),
}


class Bot:
    """Replies are numbered: the usual ones, the other backend's, then one that is always new."""

    def __init__(self, scenario, rng):
        self.scenario, self.rng = scenario, rng
        self.day = (np.arange(HOURS) + rng.integers(24)) // 24
        rho, (low, high) = scenario.persistence, scenario.shares
        noise = rng.normal(size=HOURS if scenario.hourly else DAYS)
        noise[1:] *= np.sqrt(1 - rho**2)
        shares = low + (high - low) * ndtr(lfilter([1], [1, -rho], noise))
        self.share = shares if scenario.hourly else shares[self.day]
        self.altered = rng.random((DAYS, PROMPTS)) < scenario.dated
        weights = np.cumsum(1 / np.arange(1, scenario.replies + 1))
        self.quantiles = np.searchsorted(weights / weights[-1], np.arange(0.5, 1000) / 1000)
        self.texts = {}

    def draw(self, hours, prompts):
        """The number of a reply, for each hour and prompt."""
        rng, count, shape = self.rng, self.scenario.replies, (len(hours), len(prompts))
        second = rng.random(shape) < self.share[hours, None]
        second |= self.altered[self.day[hours]][:, prompts]
        numbers = self.quantiles[rng.integers(1000, size=shape)] + count * second
        return np.where(rng.random(shape) < self.scenario.noise, 2 * count, numbers)

    def reply(self, prompt, number):
        """Replies of one backend to one prompt begin alike."""
        count = self.scenario.replies
        if number == 2 * count:
            return Reply(text=self._words(8))
        if (prompt, number) not in self.texts:
            start = self.texts.setdefault((prompt, f"start {number // count}"), self._words(2))
            self.texts[prompt, number] = Reply(text=f"{start} {self._words(6)}")
        return self.texts[prompt, number]

    def _words(self, count):
        return " ".join(WORDS[index] for index in self.rng.integers(len(WORDS), size=count))

    def asker(self, hour):
        def ask(prompts):
            numbers = self.draw(np.array([hour]), list(map(int, prompts)))[0]
            return [(p, self.reply(int(p), n)) for p, n in zip(prompts, numbers, strict=True)]

        return ask


def one_year(scenario, rng):
    """Whether it had a false page, and the mean calls of its checks up to then."""
    bot, candidates, state = (
        Bot(scenario, rng),
        list(map(str, range(PROMPTS))),
        SentinelState(CALLS),
    )
    for hour in range(LEARNING_CHECKS):
        check(state, candidates, bot.asker(hour))
    reference = state.references[Signal.TEXT]
    prompts, numbers = list(map(int, reference.prompts)), range(2 * scenario.replies + 1)
    scores = np.array(
        [[reference.score(sample_of(str(p), bot.reply(p, n))) for n in numbers] for p in prompts]
    )

    def draw_scores(hours):
        return scores[np.arange(len(prompts)), bot.draw(hours, prompts)]

    edges = [*range(LEARNING_CHECKS, LEARNING_CHECKS + WOBBLE_CHECKS + 1, 24), HOURS]
    extra_rounds = 0
    for hours in map(np.arange, edges, edges[1:]):
        thresholds, first = state.thresholds(), draw_scores(hours)
        shifts = first.mean(axis=1)
        suspicion = thresholds[Signal.TEXT].suspicion(CALLS, MAX_ROUNDS * CALLS)
        suspect = np.flatnonzero(shifts >= suspicion - ROUNDING)
        later = [draw_scores(hours[suspect]) for _ in range(MAX_ROUNDS - 1)]
        for hour, *rounds in zip(hours[suspect], first[suspect], *later, strict=True):
            test = RoundsTest(thresholds, CALLS, was_changed=False)
            while not test.rounds or test.changed is None:
                test.add_round({Signal.TEXT: rounds[test.rounds].tolist()})
            extra_rounds += test.rounds - 1
            if test.changed:
                return True, CALLS * (1 + extra_rounds / (hour + 1))
        for shift in shifts[:24].tolist():
            state.add("steady", CheckDetails(shifts={Signal.TEXT: Shift(shift, shift, 1)}))
    return False, CALLS * (1 + extra_rounds / HOURLY)


def false_pages(scenario, years, seed=0):
    """For each route-year, whether the sentinel paged. `scenario` is a key of `SCENARIOS`."""
    rng = np.random.default_rng(seed)
    return [one_year(SCENARIOS[scenario], rng)[0] for _ in range(years)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=300)
    parser.add_argument("--only", default="", help="the scenarios whose names hold this")
    arguments = parser.parse_args()
    for name, scenario in SCENARIOS.items():
        if arguments.only in name:
            rng = np.random.default_rng(0)
            paged, calls = zip(
                *(one_year(scenario, rng) for _ in range(arguments.years)), strict=True
            )
            print(f"{name}: {sum(paged)} of {len(paged)}; {np.mean(calls):.1f} calls", flush=True)


if __name__ == "__main__":
    main()
