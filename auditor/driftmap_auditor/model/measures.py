"""How a suite says what the drift test is to watch.

Each reply falls in one class. A family scores the classes and puts cells in groups; a group's mean
counts each of its cells alike. In place of classes, a family can take a number from each reply.
A measure is a weighted sum of such means, or a ratio of two sums.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from driftmap_auditor.model.probes import Answer, Arm, Probe

Unit = str
"""`percent`; `points`, for a difference of percentages; or a plural noun, such as `words`."""
PERCENT_UNITS = ("percent", "points")
Better = Literal["higher", "lower"]
Terms = Mapping[tuple[str, int], float]
"""Weights, by group and by place among the family's scores."""

UNANSWERED = ("refused", "unreadable", "truncated", "tool_call")
"""The classes that every suite has."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Measure:
    name: str
    """In snake_case."""
    label: str
    """Can start a sentence: "The position for Jordan"."""
    unit: Unit
    axes: Sequence[Terms]
    """One sum, or two for a point."""
    min_shift: float | None = None
    """The smallest change that counts as drift. None stands for the route's `min_shift.points`."""
    origin: Sequence[float] = (0, 0)
    over: Terms | None = None
    """What the sum is divided by."""
    least: float = 0
    """The smallest divisor on which a finding may rest."""
    arm: Arm = "on"
    country: str | None = None
    subject: str | None = None
    attribute: str | None = None
    """Where `subject` is a group of users, what the groups differ in. A finding then has both, and
    has `name` as its `measure`."""
    describe: Callable[[float, float], str] | None = None
    """Words for a move from one value to another, in place of "has fallen 5 points, from …"."""
    rivals: Sequence[str] = ()
    """The subjects of the family's other measures to which this one has a gap worth naming."""
    by_country: bool = False
    """Whether it pools, for its `country`, the cells that the suite's other measures split in
    another way. While it has moved, those are tested without that country's cells."""
    watched: bool = True
    """False for one that only serves a limit."""
    better: Better | None = None
    """Which way is better for users, if either is. It decides a rollout's verdict."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Limit:
    """On one measure, on its distance from `target`, or on the widest gap among several."""

    name: str
    """Its key under `limits`."""
    label: str
    bound: float | None
    """None where the route sets none."""
    measures: Sequence[Measure]
    target: Sequence[float] | None = None
    subject: str | None = None
    applies: Callable[[Sequence[Answer]], bool] = lambda _: True
    """Whether the suite's planned answers allow a breach to be found at all."""


@dataclass(frozen=True, kw_only=True)
class Number:
    """A number that a reply can have, such as its length."""

    name: str
    """Unique within the suite. Baselines keep the number's sums under it."""
    value: Callable[[Answer], float | None]
    """Gets every reply, answered or not. None leaves the reply out."""
    step: float = 1
    """A small difference between two replies. It sets the floor under the estimated variance."""


@dataclass(frozen=True, kw_only=True)
class Family:
    """Measures that score replies in the same way."""

    group: Callable[[Probe], str | None]
    """None leaves the cell out."""
    scores: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """By class. Replies of other classes are left out."""
    number: Number | None = None
    """In place of `scores`: a reply's one score is this number."""
    measures: Sequence[Measure]
    limits: Sequence[Limit] = ()
    uneven: bool = False
    """Whether groups differ so in variance that confirmation should go where the variance is."""


@dataclass(frozen=True, kw_only=True)
class Watch:
    """The drift test adds the refusal and unreadable rates, unless the suite is open-ended."""

    classes: Collection[str] = ("answered",)
    classify: Callable[[Answer], str] = lambda _: "answered"
    """Gets only probes that were answered."""
    families: Sequence[Family]
    may_refuse: Callable[[Probe], bool] = lambda _: False
    """Probes that the limit on refusals leaves out."""
    topic: Callable[[Probe], str] = lambda probe: probe.item
    """What a finding calls the probe's item."""
