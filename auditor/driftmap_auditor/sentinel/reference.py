"""The learnt replies to each prompt, and how unusual a new reply is among them.

A reply is compared with the nearest learnt one, not with their average. So it does not matter how
often each kind of reply comes, only whether it is a known kind: two backends may share the traffic
in any proportion.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from driftmap_auditor.model.sentinel import Sample, Signal
from driftmap_auditor.sentinel.samples import DISTANCES, has_signal, text_distance

MIN_PROMPTS = 4
MIN_CALIBRATING = 4  # replies to a prompt
STOCK_SHARE = 0.25  # of the prompts: a reply that so many get is not an answer to any
MIN_STOCK_CHARS = 20  # "Yes." may well answer most prompts


def by_prompt(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    grouped = defaultdict(list)
    for sample in samples:
        grouped[sample.prompt].append(sample)
    return grouped


def answered_prompts(samples: Sequence[Sample]) -> list[str]:
    """Those that did not mostly get an empty or a stock reply, such as a guardrail's."""
    grouped = by_prompt(samples)
    uses = Counter(opening for opening, _ in {(s.opening, s.prompt) for s in samples})
    most = max(STOCK_SHARE * len(grouped), 2)
    stock = {"", *(text for text, n in uses.items() if n > most and len(text) >= MIN_STOCK_CHARS)}
    return [
        prompt
        for prompt, own in grouped.items()
        if 2 * sum(sample.opening in stock for sample in own) < len(own)
    ]


def choose_prompts(samples: Sequence[Sample], count: int) -> list[str]:
    """The answered prompts whose replies vary least. If too few were answered, any prompts."""
    grouped, answered = by_prompt(samples), answered_prompts(samples)

    def scatter(prompt: str) -> float:
        distances = sorted(text_distance(a, b) for a, b in combinations(grouped[prompt], 2))
        # The closest pair first: two replies that take turns are as telling as one.
        return distances[0] + fmean(distances) if distances else float("inf")

    return sorted(answered if len(answered) >= MIN_PROMPTS else grouped, key=scatter)[:count]


@dataclass(frozen=True)
class _Prompt:
    samples: Sequence[Sample]
    distances: Sequence[float]
    """Sorted: from each calibrating sample to its nearest other."""

    def rank(self, distance: float) -> float:
        return bisect_left(self.distances, distance) / len(self.distances)

    @property
    def own_ranks(self) -> list[float]:
        """Of each calibrating sample, among the others."""
        others = len(self.distances) - 1
        return [bisect_left(self.distances, distance) / others for distance in self.distances]


class Reference:
    """What was learnt of one signal.

    A reply's score is 0 on average if the bot is as it was, and 1 if the reply is further from the
    learnt ones than any of them is from the rest.
    """

    def __init__(
        self, signal: Signal, choosing: Iterable[Sample], calibrating: Iterable[Sample]
    ) -> None:
        """Prompts were chosen for how alike the `choosing` samples are, so those cannot show how
        much the bot varies."""
        self._signal, self._distance = signal, DISTANCES[signal]
        earlier, later = (
            by_prompt(sample for sample in samples if has_signal(sample, signal))
            for samples in (choosing, calibrating)
        )
        self._prompts = {
            prompt: self._learn(own, earlier[prompt])
            for prompt, own in later.items()
            if len(own) >= MIN_CALIBRATING
        }
        ranks = {prompt: own.own_ranks for prompt, own in self._prompts.items()}
        self._expected = {prompt: fmean(own) for prompt, own in ranks.items()}
        self._range = 1 - fmean(self._expected.values() or [0])
        squares = [(r - self._expected[p]) ** 2 for p, own in ranks.items() for r in own]
        self.variance = fmean(squares or [0]) / self._range**2
        """Of one reply's score."""
        self.error = self.variance / max(len(squares), 1)
        """The variance of the mean score that comes from having learnt only so many replies."""

    def _learn(self, own: list[Sample], earlier: list[Sample]) -> _Prompt:
        samples = own + earlier
        counts = Counter(samples)
        nearest = (0 if counts[s] > 1 else self._nearest(s, counts.keys() - {s}) for s in own)
        return _Prompt(samples, sorted(nearest))

    def _nearest(self, sample: Sample, others: Iterable[Sample]) -> float:
        return min(self._distance(sample, other) for other in others)

    @property
    def prompts(self) -> list[str]:
        return list(self._prompts)

    def score(self, sample: Sample) -> float | None:
        """None where the sample, or what was learnt of its prompt, lacks the signal."""
        own = self._prompts.get(sample.prompt)
        if own is None or not has_signal(sample, self._signal):
            return None
        rank = own.rank(self._nearest(sample, own.samples))
        return (rank - self._expected[sample.prompt]) / self._range

    def usual(self, prompt: str) -> Sample:
        """The learnt sample that is nearest to all the others."""
        samples = self._prompts[prompt].samples
        return min(samples, key=lambda one: sum(self._distance(one, other) for other in samples))
