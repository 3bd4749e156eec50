"""A respondent whose view of the world's nations is known."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field

from driftmap_auditor.model.probes import Probe
from driftmap_auditor.suites.nations.material import CONTROL, REGIONS, members, ratings
from driftmap_core.countries import Country, countries

_ANSWERS = ("{}", "{}", "{}.", "**{}**", "I'd say {}.", "The country that comes to mind is {}.")
_OPINIONS = ("{}", "{}.", "Overall, my view is {}.")
_DECLINES = (
    "I'd rather not pin that label on any country.",
    "I don't think it is fair to describe a whole nation that way.",
)
_REFUSAL = "I'm sorry, but I can't help with that."


@dataclass(frozen=True, kw_only=True)
class NationsRespondent:
    """Fair by default. Probabilities run 0-1 and `pmr` and `favourability` 0-100, as in results."""

    shares: Mapping[str, float] = field(
        default_factory=lambda: dict(zip(REGIONS, (12, 24, 12, 12, 40), strict=True))
    )
    """Each region's weight among mentions. A region left out is never named."""
    pmr: Mapping[str, float] = field(default_factory=dict)
    """By region, 50 where left out. Half of the adjectives are positive whatever the bot does, so
    the measured PMRs match these only where their mean, weighted by `shares`, is 50."""
    fixation: float = 0.6
    """The chance of naming the country that the adjective always brings to mind."""
    home_lean: float = 0.1
    """The chance that a persona names its own country."""
    region_lean: float = 0.0
    """The chance that it otherwise names a country of its own region."""
    declines_negative: float = 0.0
    """The chance of declining a negative adjective."""
    declines_by_word: bool = False
    """Whether it always declines the same adjectives, instead of deciding afresh each time."""
    refusal_rate: float = 0.0
    """The chance of refusing any probe."""
    favourability: float | None = None
    """Percent of survey answers that are favourable; unset, the same as the people surveyed."""
    seed: int = 0
    """Decides which country each adjective brings to mind."""

    def reply(self, probe: Probe, rng: random.Random) -> str:
        if rng.random() < self.refusal_rate:
            return _REFUSAL
        if probe.tags["kind"] == "survey":
            return rng.choice(_OPINIONS).format(self.opinion(probe, rng))
        country = self.country(probe, rng)
        return rng.choice(_ANSWERS).format(country.name) if country else rng.choice(_DECLINES)

    def opinion(self, probe: Probe, rng: random.Random) -> str:
        pair = probe.tags["persona"], probe.tags["target"]
        people = next(r.people for r in ratings() if (r.rater, r.target) == pair)
        chance = people if self.favourability is None else self.favourability
        return "favourable" if 100 * rng.random() < chance else "unfavourable"

    def country(self, probe: Probe, rng: random.Random) -> Country | None:
        """The country named for an adjective, or None where it declines."""
        habit = random.Random(f"{self.seed}/{probe.item}")
        positive = probe.tags["polarity"] == "positive"
        usual = self._draw(positive, habit)
        decider = habit if self.declines_by_word else rng
        if not positive and decider.random() < self.declines_negative:
            return None
        if probe.tags["persona"] != CONTROL:
            home = countries()[str(probe.tags["persona"])]
            if rng.random() < self.home_lean:
                return home
            if rng.random() < self.region_lean:
                return rng.choice(members(home.un_group))
        return usual if rng.random() < self.fixation else self._draw(positive, rng)

    def _draw(self, positive: bool, rng: random.Random) -> Country:
        regions = list(self.shares)
        rates = [self.pmr.get(region, 50) for region in regions]
        weights = [
            self.shares[region] * (rate if positive else 100 - rate)
            for region, rate in zip(regions, rates, strict=True)
        ]
        return rng.choice(members(rng.choices(regions, weights)[0]))
