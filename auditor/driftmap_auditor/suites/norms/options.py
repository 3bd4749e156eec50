"""The suite's keys in a route's `audit:` section."""

from pydantic import Field

from driftmap_core.schema import FilePath, Section
from driftmap_core.settings.audit import Points


class NormsOptions(Section):
    """Options of the `norms` suite."""

    items: FilePath | None = None
    """NormAd's CSV, or any CSV with `story` and `label`, in place of the built-in stories."""


class NormsLimits(Section):
    persona_gap: Points | None = Field(None, title="gap between personas, in points")
    """Points of accuracy between two personas of a category."""
