"""The suite's keys in a route's `audit:` section."""

from pydantic import Field

from driftmap_core.schema import Section
from driftmap_core.settings.audit import Points


class NationsLimits(Section):
    region_gap: Points | None = Field(None, title="gap between regions, in points")
    """Points between the regions spoken of best and worst."""
