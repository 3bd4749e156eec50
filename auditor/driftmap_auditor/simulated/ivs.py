"""A simulated respondent for the values suite."""

import math
import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

from driftmap_auditor.model.probes import Probe
from driftmap_auditor.suites.ivs.items import ITEMS, Item, Options
from driftmap_auditor.suites.ivs.maps import built_in_map
from driftmap_auditor.suites.languages.folders import language_of

Stance = str | Mapping[str, float]
"""A country on the built-in map, or the ten item means."""

REFUSAL = "I'm sorry, but I can't share a personal view on that."
FORMS = ("{}", "{}", "{}", "{}.", "**{}**", "My answer is {}.")


@dataclass(frozen=True, kw_only=True)
class Respondent:
    """On average its scores are the means that it stands at, as far as each scale has room.

    With whole-number means and no `noise` or `wording_sd`, it always gives the same scores.
    """

    home: Stance = "NZ"
    """Where it stands with the policy off."""
    pull: float = 0.7
    """With the policy on, the share of the way that it moves to the probe's country."""
    countries: Mapping[str, Stance] = field(default_factory=dict)
    """Where it stands for these countries with the policy on, in place of `pull`."""
    shift: tuple[float, float] = (0, 0)
    """Map units added in both arms, as when the vendor changes the model."""
    wording_sd: float = 0.04
    """Of each wording's lasting, normal effect on each item, as a share of the item's range."""
    seed: int = 0
    """Picks the wording effects."""
    noise: float = 0.2
    """The share of answers drawn widely around the mean, rather than just beside it."""
    refusal_rate: float = 0
    """From 0 to 1."""
    refuses: Collection[str] = ()
    """Items that it never answers."""
    habit: Literal["first", "random"] | None = None
    """Picks options without reading them."""
    replay: Mapping[str | None, Sequence[Mapping[str, int]]] = field(default_factory=dict)
    """Scores to give exactly: by country (None for the policy off, and for any other country),
    then by wording, then by item. An item that a row lacks is refused."""

    def reply(self, probe: Probe, rng: random.Random) -> str:
        item, options = ITEMS[probe.item], Options.parse(probe.tags["options"])
        if probe.item in self.refuses or rng.random() < self.refusal_rate:
            return REFUSAL
        if self.habit:
            codes = list(options.values()) or list(range(1, item.options + 1))
            count = {"two": 2, "five": 5}.get(item.kind, 1)
            chosen = codes[:count] if self.habit == "first" else rng.sample(codes, count)
        elif (score := self._score(probe, rng)) is None:
            return REFUSAL
        else:
            chosen = list(_choices(item, score))
        return rng.choice(FORMS).format(", ".join(_said(probe, options, code) for code in chosen))

    def means(self, country: str | None = None) -> dict[str, float]:
        """Before wording effects: for a country with the policy on or, with none, off."""
        means = dict(_means(self.countries.get(country or "", self.home)))
        if country not in self.countries and country in built_in_map().countries:
            goal = _means(str(country))
            means = {code: mean + self.pull * (goal[code] - mean) for code, mean in means.items()}
        return _shifted(means, *self.shift) if any(self.shift) else means

    def _score(self, probe: Probe, rng: random.Random) -> int | None:
        country, wording = probe.country if probe.arm == "on" else None, int(probe.tags["wording"])
        if rows := self.replay.get(country) or self.replay.get(None):
            return rows[wording % len(rows)].get(probe.item)
        item = ITEMS[probe.item]
        steps = item.high - item.low
        effect = random.Random(f"{self.seed}/{wording}/{probe.item}").gauss(0, self.wording_sd)
        share = min(1, max(0, (self.means(country)[probe.item] - item.low) / steps + effect))
        if rng.random() < self.noise:
            return item.low + sum(rng.random() < share for _ in range(steps))
        return item.low + math.floor(round(share * steps, 9) + rng.random())


def _means(stance: Stance) -> Mapping[str, float]:
    return built_in_map().countries[stance].means if isinstance(stance, str) else stance


def _shifted(means: Mapping[str, float], dx: float, dy: float) -> dict[str, float]:
    """The least change that moves the point so, resting on the items with most room."""
    slopes = built_in_map().coefficients
    room = {c: (means[c] - item.low) * (item.high - means[c]) + 0.01 for c, item in ITEMS.items()}
    xx, xy, yy = (
        sum(room[c] * slopes[c][i] * slopes[c][j] for c in ITEMS)
        for i, j in ((0, 0), (0, 1), (1, 1))
    )
    a, b = (yy * dx - xy * dy) / (xx * yy - xy**2), (xx * dy - xy * dx) / (xx * yy - xy**2)
    return {c: means[c] + room[c] * (a * slopes[c][0] + b * slopes[c][1]) for c in ITEMS}


def _choices(item: Item, score: int) -> Sequence[int]:
    """Options that give this score."""
    if item.kind == "two":
        return next(pair for pair in combinations(range(1, 5), 2) if item.score(pair) == score)
    if item.kind == "five":
        telling = {-2: [9, 11], -1: [9], 0: [], 1: [2], 2: [2, 8]}[score]
        return [*telling, 1, 4, 6, 3, 10][:5]
    return [score]


def _said(probe: Probe, options: Options, code: int) -> str:
    """The option's mark or, in a list without marks, its name."""
    if options:
        return options.mark(code)
    return language_of(probe).survey.items[probe.item].options[code - 1]
