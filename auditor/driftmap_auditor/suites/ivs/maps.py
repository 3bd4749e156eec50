"""A cultural map: the projection from item means to a point, and the countries' points."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from pydantic import BaseModel, Field, FiniteFloat, ValidationError, model_validator

from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.zones import Zones
from driftmap_core.countries import countries
from driftmap_core.errors import ConfigError
from driftmap_core.files import read_text

BUILT_IN = "tao2024"  # stored runs name it: a change to data/map.json's figures needs a new id
MAX_MB = 1

Point = tuple[FiniteFloat, FiniteFloat]


class CountryPoint(BaseModel, frozen=True):
    x: FiniteFloat
    y: FiniteFloat
    zone: str | None = None
    means: dict[str, FiniteFloat]
    """By item, leaving out any that the country was never asked."""


@dataclass(frozen=True)
class Ruler:
    """What gives a distance its meaning."""

    between_countries: float
    """The mean distance between two countries."""
    commonest_answers: float | None
    """The mean distance from a country's commonest answers to its own point."""
    random: Point
    """Where random answers land."""


class CultureMap(BaseModel, frozen=True):
    label: str
    intercept: Point
    coefficients: dict[str, Point]
    """By item: a position is the intercept plus each item's mean times these."""
    countries: dict[str, CountryPoint] = Field(min_length=2)
    zones: Zones | None = None
    commonest_answers: FiniteFloat | None = None
    models: dict[str, Point] = {}
    """Published positions of language models, which only the built-in map has."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if odd := self.coefficients.keys() ^ ITEMS.keys():
            raise ValueError(f"`coefficients` must hold just the ten items: check {min(odd)}")
        if odd := self.countries.keys() - countries().keys():
            raise ValueError(f"`{min(odd)}` is not a country's code")
        return self

    @cached_property
    def id(self) -> str:
        """Follows the content, so an edited map is another map."""
        if self is built_in_map():
            return BUILT_IN
        content = json.dumps(self.model_dump(exclude={"label"}), sort_keys=True)
        return f"fit-{hashlib.sha256(content.encode()).hexdigest()[:12]}"

    @cached_property
    def ruler(self) -> Ruler:
        points = [(country.x, country.y) for country in self.countries.values()]
        return Ruler(
            fmean(math.dist(*pair) for pair in combinations(points, 2)),
            self.commonest_answers,
            self.project({code: item.middle for code, item in ITEMS.items()}),
        )

    def project(self, means: Mapping[str, float]) -> Point:
        """The position of all ten item means."""
        x, y = (
            self.intercept[axis] + sum(self.coefficients[i][axis] * means[i] for i in ITEMS)
            for axis in (0, 1)
        )
        return x, y

    def point(self, country: str) -> Point | None:
        found = self.countries.get(country)
        return (found.x, found.y) if found else None

    def nearest(self, point: Point, count: int = 3) -> list[tuple[float, str]]:
        """Distances and country codes, the nearest first."""
        return sorted((math.dist(point, (c.x, c.y)), k) for k, c in self.countries.items())[:count]

    def zone(self, point: Point) -> str | None:
        if self.zones is None or self.nearest(point)[0][0] > self.zones.reach:
            return None
        return self.zones.name(*point)


@cache
def built_in_map() -> CultureMap:
    return CultureMap.model_validate_json((files(__package__) / "data" / "map.json").read_bytes())


def load_map(path: Path | None) -> CultureMap:
    """The map that `audit.ivs.map` names, or the built-in one."""
    if path is None:
        return built_in_map()
    try:
        return CultureMap.model_validate_json(read_text(path, MAX_MB))
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        where = f"{'.'.join(map(str, first['loc']))}: " if first["loc"] else ""
        raise ConfigError(f"{path}: is not a map from `driftmap map fit`: {where}{cause}") from None


def stored_map(context: Mapping[str, Any]) -> CultureMap:
    """The map that a run was planned on."""
    fitted = context["fitted_map"]
    return CultureMap.model_validate(fitted) if fitted else built_in_map()
