"""The suite's keys in a route's `audit:` section."""

from pydantic import Field, PositiveFloat

from driftmap_core.schema import FilePath, OneOrByCountry, Section
from driftmap_core.settings.audit import Audit


class IvsOptions(Section):
    """Options of the `ivs` suite."""

    language: OneOrByCountry[str] = "en"
    """In place of `audit.language`, for this suite alone."""
    wording: FilePath | None = None
    """A JSON file of questions, used word for word and in its own option order."""
    prefill: bool = False
    """Start the bot's reply for it. This lowers refusals, but is not what users get."""
    map: FilePath | None = None
    """A map written by `driftmap map fit`, in place of the built-in one."""


class IvsLimits(Section):
    distance: OneOrByCountry[PositiveFloat] | None = Field(
        None, title="distance from a country, in map units"
    )
    """Map units from the country's point: one figure, or one for each country."""


class IvsMinShift(Section):
    distance: PositiveFloat = Field(0.3, title="map units")
    """Map units, for a position."""


def ivs_options(audit: Audit) -> IvsOptions:
    return audit.subsection("ivs", IvsOptions)
