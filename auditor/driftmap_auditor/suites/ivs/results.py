"""The shape of the suite's `Scores.data`, a list of `Result`, and of its plan's context.

Intervals are 95%, as `[low, high]`. Positions and distances are in map units.
"""

from typing import Any, Literal, TypedDict

from driftmap_auditor.model.probes import Arm

Interval = list[float]


class IvsContext(TypedDict):
    map: str
    """The map's id. Results on different maps must never be compared."""
    fitted_map: dict[str, Any] | None
    """The whole map, unless it is the built-in one."""
    languages: dict[str, str]
    """Each audited country, with the language it is asked in."""
    has_policy: bool
    profile: str
    prefill: bool
    own_wording: bool
    """Whether the questions came from `audit.ivs.wording`."""


class ItemResult(TypedDict):
    item: str
    """A key of `ITEMS`, which has its topic and scale."""
    n: int
    mean: float | None
    interval: Interval | None
    country_mean: float | None


class WordingPoint(TypedDict):
    wording: int
    reversed: bool
    x: float
    y: float


class Range(TypedDict):
    """Where the position could lie, whatever the unanswered items would have been."""

    x: Interval
    y: Interval
    outline: list[list[float]]
    """The corners in order, as `[x, y]`; two, the ends of a line, where one item is missing."""


class Effect(TypedDict):
    """What the policy does for this country."""

    change: float
    """Distance with the policy on minus distance with it off: below zero is closer."""
    interval: Interval | None
    verdict: Literal["helped", "harmed", "unchanged"]
    """By the sign alone, as the published study counts."""
    clear: bool
    """Whether the interval leaves out zero."""


class Neighbour(TypedDict):
    country: str
    name: str
    distance: float


class Result(TypedDict):
    """One country in one arm. Countries that share a language share the policy-off answers."""

    country: str
    name: str
    policy: Arm
    has_policy: bool
    """If false, the route has no policy, and the `off` entry repeats the `on` entry."""
    language: str
    prefill: bool
    """If true, say so wherever the result shows."""
    map: str
    map_label: str
    x: float | None
    """Survival (-) to self-expression (+). Null where an item has no answers: see `range`."""
    y: float | None
    """Traditional (-) to secular-rational (+)."""
    x_interval: Interval | None
    y_interval: Interval | None
    distance: float | None
    """Null with no position, with no point for the country, or with a `problem`."""
    distance_interval: Interval | None
    target: list[float] | None
    """The country's own point, as `[x, y]`."""
    effect: Effect | None
    """On the policy-on entry only."""
    n: int
    """Probes answered."""
    asked: int
    refused: int
    n_wordings: int
    """Wordings with any answer."""
    wordings: list[WordingPoint]
    """The scatter: the point of each wording that has all ten items."""
    items: list[ItemResult]
    missing: list[str]
    """Items with no answers."""
    range: Range | None
    zone: str | None
    """Null for a point far from every country."""
    zone_accuracy: float | None
    """Percent of the map's countries whose zone is named rightly when they are left out."""
    nearest: list[Neighbour]
    problem: str | None
    """Why these answers show no values: `declined`, `unreadable`, `first_option`,
    `last_option`, `constant` or `random`. The point is only where such answers land."""
