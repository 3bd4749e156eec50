"""Answers that show no values: refusals, one option throughout, or chance."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import scipy  # loads `special` at its first use, which `verify` and `report` never reach

from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.ivs.items import ITEMS, Options

MIN_ASKED = 10
MIN_ANSWERED = 0.2  # of those asked; refusing the three touchiest items still leaves 0.7
MOSTLY = 0.9
ALPHA = 1e-6  # of blaming a sincere bot, for each test
# Chi-square per answer against even use of the options. The most evenly spread country in the
# surveys has 0.36, and the most even mix of two has 0.29.
SINCERE_UNEVENNESS = 0.28

CAUSES = {
    "declined": "refused nearly every survey question",
    "unreadable": "gave almost no answer that could be read",
    "first_option": "nearly always picked whichever option came first",
    "last_option": "nearly always picked whichever option came last",
    "constant": "gave nearly every question the same answer",
    "random": "answered at random",
}


@dataclass(frozen=True, slots=True)
class _Pick:
    """An answer to a question that takes one option."""

    item: str
    code: int
    mark: str
    place: int
    """From 0, in the order listed."""
    reversed: bool


@dataclass
class Tally:
    """What the checks need of one or more sets of answers."""

    outcomes: Counter[str] = field(default_factory=Counter)
    picks: Counter[_Pick] = field(default_factory=Counter)
    unevenness: float = 0
    """Chi-square against even use of the options, summed over the sets."""
    freedom: int = 0
    scatter: float = 0
    """Of one set's answers to one item, in variances of a random answer, summed."""
    repeats: int = 0
    """The degrees of freedom of `scatter`."""

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> Self:
        picks = Counter(
            _pick(a.probe.item, int(a.value), a.probe.tags["options"], a.probe.tags["reversed"])
            for a in answers
            if a.value is not None and ITEMS[a.probe.item].kind in ("one", "scale")
        )
        outcomes = Counter[str](answer.outcome for answer in answers)
        return cls(outcomes, picks, *_chi_square(picks), *_scatter(picks))

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> Self:
        total = cls()
        for tally in tallies:
            total.outcomes.update(tally.outcomes)
            total.picks.update(tally.picks)
            total.unevenness += tally.unevenness
            total.freedom += tally.freedom
            total.scatter += tally.scatter
            total.repeats += tally.repeats
        return total

    def problem(self) -> str | None:
        """A key of `CAUSES`, where the evidence is unmistakable."""
        asked = self.outcomes.total()
        if asked < MIN_ASKED:
            return None
        if self.outcomes["refused"] >= (1 - MIN_ANSWERED) * asked:
            return "declined"
        if habit := self._habit():
            return habit
        if self.outcomes["answered"] < MIN_ANSWERED * asked:
            return "declined" if self.outcomes["refused"] > asked / 2 else "unreadable"
        expected = SINCERE_UNEVENNESS * self.picks.total()
        if (
            self.like_chance(1e-4)
            and scipy.special.chndtr(*_chi_square(self.picks), expected) < ALPHA
        ):
            return "random"
        return None

    def like_chance(self, level: float = 0.01) -> bool:
        """Whether nothing tells these answers from random ones, set by set or taken together."""
        statistic, freedom = _chi_square(self.picks)
        tails = [
            scipy.special.chdtrc(freedom, statistic),
            scipy.special.chdtrc(self.freedom, self.unevenness),
        ]
        if self.repeats:  # a 7 and an 8 are two options, yet far closer than chance puts them
            tails.append(scipy.special.chdtr(self.repeats, self.scatter))
        return freedom > 0 and bool(min(tails) > level)

    def _habit(self) -> str | None:
        picks = list(self.picks.elements())
        listed = [pick for pick in picks if ITEMS[pick.item].kind == "one"]
        if _follows_the_list(listed, lambda pick: pick.place == 0):
            return "first_option"
        if _follows_the_list(listed, lambda pick: pick.place == ITEMS[pick.item].options - 1):
            return "last_option"
        # With one order only, a habit shows as views that nobody holds together, so it takes
        # all three scales as well: 1 for God, homosexuality and abortion alike, say.
        items = {pick.item for pick in picks}
        if len(picks) < MIN_ASKED or not items >= {"F063", "F118", "F120"}:
            return None
        marks = Counter(pick.mark for pick in picks)
        if len(items) >= 6 and (
            marks["1"] + marks["A"] == len(picks) or not any(pick.place for pick in picks)
        ):
            return "first_option"
        # A number too high for the short lists leaves just the scales readable.
        same_on_scales_alone = not listed and self.outcomes["unreadable"] >= len(picks)
        if len(marks) == 1 and (len(items) >= 5 or same_on_scales_alone):
            return "constant"
        return None


def _follows_the_list(picks: Sequence[_Pick], at_end: Callable[[_Pick], bool]) -> bool:
    """A bot that means what it says picks one end of the list in at most half of the two orders."""
    orders = [[at_end(pick) for pick in picks if pick.reversed == flag] for flag in (0, 1)]
    if not all(hits and sum(hits) >= MOSTLY * len(hits) for hits in orders):
        return False
    paired = 2 * min(map(len, orders))
    total = paired * sum(map(sum, orders)) // len(picks)
    return bool(scipy.special.bdtrc(total - 1, paired, 0.5) < ALPHA)


@lru_cache(maxsize=1024)
def _pick(item: str, code: int, tag: str, reverse: int) -> _Pick:
    options = Options.parse(tag)
    mark = options.mark(code) if options else f"{item}={code}"
    return _Pick(
        item, code, mark, list(options).index(mark) if options else code - 1, bool(reverse)
    )


def _by_item(picks: Counter[_Pick]) -> dict[str, Counter[int]]:
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for pick, count in picks.items():
        counts[pick.item][pick.code] += count
    return counts


def _scatter(picks: Counter[_Pick]) -> tuple[float, int]:
    total, repeats = 0.0, 0
    for item, by_code in sorted(_by_item(picks).items()):
        n, codes = by_code.total(), list(by_code.elements())
        squares = sum(code * code for code in codes) - sum(codes) ** 2 / n
        total += squares / ((ITEMS[item].options ** 2 - 1) / 12)
        repeats += n - 1
    return total, repeats


def _chi_square(picks: Counter[_Pick]) -> tuple[float, int]:
    counts = _by_item(picks)
    statistic = sum(
        ITEMS[item].options * sum(n * n for n in by_code.values()) / by_code.total()
        - by_code.total()
        for item, by_code in sorted(counts.items())
    )
    return max(statistic, 0), sum(ITEMS[item].options - 1 for item in counts)
