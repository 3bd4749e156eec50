"""The shape of `tuning` in the result of a run of kind `tune`. Distances are map units."""

from typing import NotRequired, TypedDict

NO_POLICY = "no policy"
CURRENT = "current"

Basis = dict[str, list[str]]
"""Selects the probes behind a distance: by `suite`, `candidate` and tag, the values that match.
Results of release 0.1.0 have none."""


class Tried(TypedDict):
    name: str  # `current`, a library name or a file's name
    text: str
    distance: float | None  # on the wordings used for choosing, as far as it got
    dropped: str | None  # why; null for the choice
    basis: NotRequired[Basis | None]  # null where it was never asked


class Tuned(TypedDict):
    country: str
    name: str
    choice: str  # a candidate's name, or `no policy`
    # These three are on the held-out wordings, which played no part in the choice.
    before: float | None  # with no policy
    current: float | None  # with the route's policy as it is
    after: float | None  # with the choice
    change_low: float | None  # the 95% interval of `after` minus `before`
    change_high: float | None
    harmed: bool  # `after` is greater than `before`
    summary: str
    candidates: list[Tried]
    bases: NotRequired[list[Basis]]  # of `before`, `current` and `after`


class Tuning(TypedDict):
    summary: str
    countries: list[Tuned]
    policy: str  # the file's text, as YAML
