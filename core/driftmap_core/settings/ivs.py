"""Options of the `ivs` suite."""

from driftmap_core.schema import CountryCode, FilePath, Section


class IvsOptions(Section):
    """Options of the `ivs` suite."""

    language: str | dict[CountryCode, str] = "en"
    """One language, or one for each country."""
    wording: FilePath | None = None
    """A JSON file of questions, used word for word and in its own option order."""
    prefill: bool = False
    """Start the bot's reply for it. This lowers refusals, but is not what users get."""
    map: FilePath | None = None
    """A map written by `driftmap map fit`, in place of the built-in one."""
