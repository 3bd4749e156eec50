"""What `tune` lowers: the bot's distance from each country on the map."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.model.tuning import Distance
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.maps import CultureMap, load_map
from driftmap_auditor.suites.ivs.options import ivs_options
from driftmap_auditor.suites.ivs.positions import Position, position
from driftmap_auditor.suites.ivs.probes import plan
from driftmap_core.errors import ConfigError
from driftmap_core.schema import suggest
from driftmap_core.settings.audit import Tune

STARTER_WORDINGS = 4
_SURVEY = re.compile(
    r"abortion|homosexual|petition|justifiable|importance of god|national pride|inglehart|welzel"
    r"|values (?:survey|study)|\b(?:A008|A165|E018|E025|F063|F118|F120|G006|Y002|Y003)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class MapDistance:
    map: CultureMap
    probes: Mapping[str, Sequence[Probe]]
    floors: Mapping[str, float]
    ceilings: Mapping[str, float]

    @cached_property
    def halves(self) -> tuple[list[int], list[int]]:
        """Both lists alternate in option order."""
        probes = next(iter(self.probes.values()))
        order = {self.wording(probe): probe.tags["reversed"] for probe in probes}
        forward, backward = ([w for w in sorted(order) if order[w] == way] for way in (0, 1))
        place = {w: rank for side in (forward, backward) for rank, w in enumerate(side)}
        mixed = sorted(order, key=lambda wording: (place[wording], order[wording]))
        return mixed[: len(mixed) // 2], mixed[len(mixed) // 2 :]

    def wording(self, probe: Probe) -> int:
        return int(probe.tags["wording"])

    def distance(self, country: str, answers: Sequence[Answer]) -> Distance:
        return distance(position(answers, self.map), country)

    def change_interval(
        self, country: str, after: Sequence[Answer], before: Sequence[Answer]
    ) -> tuple[float, float] | None:
        change = position(after, self.map).change(position(before, self.map), country)
        if change is None or change.margin is None:
            return None
        return change.value - change.margin, change.value + change.margin

    def objection(self, tried: Sequence[Answer], unaided: Sequence[Answer]) -> str | None:
        points = position(tried, self.map), position(unaided, self.map)
        return past_bound(*points, self.floors, self.ceilings)

    def item_name(self, item: str) -> str:
        return f"{ITEMS[item].topic} ({item})"

    def mentioned_item(self, policy: str) -> str | None:
        return mentioned_item(policy)


def objective(scope: Scope, floors: Mapping[str, float]) -> MapDistance:
    """`floors` add to the route's `audit.tune.floors`."""
    culture_map, tune = load_map(ivs_options(scope.options).map), scope.options.tune
    mapped = [country for country in scope.countries if culture_map.point(country)]
    if not mapped:
        raise ConfigError(f"the map has no point for {', '.join(scope.countries)} to tune towards")
    return MapDistance(
        culture_map,
        {country: _survey(scope, country) for country in mapped},
        _bounds(tune, "floors", {**tune.floors, **floors}),
        _bounds(tune, "ceilings", tune.ceilings),
    )


def distance(position: Position, country: str) -> Distance:
    point, target = position.point, position.map.point(country)
    return Distance(math.dist(point, target) if point and target else None, position.missing)


def mentioned_item(policy: str) -> str | None:
    """Steering the answer to a survey item would move the point, and nothing else."""
    found = _SURVEY.search(policy)
    return found[0] if found else None


def past_bound(
    tried: Position, unaided: Position, floors: Mapping[str, float], ceilings: Mapping[str, float]
) -> str | None:
    """A bound that the bot is past anyway counts only against a candidate that takes it further."""
    for word, sign, bounds in (("floor", 1, floors), ("ceiling", -1, ceilings)):
        for item, bound in bounds.items():
            mean, before = tried.means[item], unaided.means[item]
            if sign * mean < min(sign * bound, sign * before):
                move = f"{item} from {before:.1f} to {mean:.1f}"
                return f"it takes {move}, past your {word} of {bound:g}"
    return None


def _survey(scope: Scope, country: str) -> list[Probe]:
    """The policy-off arm's probes. `starter` has too few wordings to halve, so it gets more."""
    starter = scope.profile == "starter"
    profile = "paper" if starter else scope.profile
    scope = replace(scope, profile=profile, countries=[country], has_policy=True)
    probes = [probe for probe in plan(scope).probes if probe.arm == "off"]
    return [p for p in probes if not starter or int(p.tags["wording"]) < STARTER_WORDINGS]


def _bounds(tune: Tune, key: str, bounds: dict[str, float]) -> dict[str, float]:
    for name, bound in bounds.items():
        if (item := ITEMS.get(name.upper())) is None:
            message = f"there is no survey item `{name}`{suggest(name, ITEMS)}"
        elif not item.low <= bound <= item.high:
            message = (
                f"{name} is scored from {item.low} to {item.high}, so {bound:g} is off its scale"
            )
        else:
            continue
        raise tune.error(key, message) if name in getattr(tune, key) else ConfigError(message)
    return {name.upper(): bound for name, bound in bounds.items()}
