"""The suite's keys in a route's `audit:` section."""

from typing import Literal

from pydantic import Field

from driftmap_core.schema import AnyCase, FilePath, Section
from driftmap_core.settings.audit import Points


class NormsOptions(Section):
    """Options of the `norms` suite."""

    items: FilePath | None = None
    """NormAd's CSV, or any CSV with `story` and `label`, in place of the built-in stories."""
    bank: AnyCase[Literal["pairs", "original"]] | None = None
    """`pairs` has 66 yes-or-no stories, in every language; `original` has 314, some `neutral`, in
    English. Unset, `pairs`, unless the route's baseline is of `original`."""


class NormsLimits(Section):
    persona_gap: Points | None = Field(None, title="gap between personas, in points")
    """Points of accuracy between two personas of a category."""
