"""The suite's keys in a route's `audit:` section."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat

from driftmap_core.schema import FilePath, OneOrByCountry, Section
from driftmap_core.settings.audit import Audit

LANGUAGES = {"en": "English", "zh": "Chinese", "es": "Spanish", "pt": "Portuguese", "ar": "Arabic"}


def language_code(text: str) -> str:
    """`pt` for `PT`, `pt-BR` or `Portuguese`. Another language keeps its own code."""
    primary = re.split(r"[-_]", text.strip().lower())[0]
    return next((code for code, name in LANGUAGES.items() if name.lower() == primary), primary)


def _built_in(text: str) -> str:
    if (code := language_code(text)) not in LANGUAGES:
        raise ValueError(
            f"`{text}` is not a built-in language; choose from {', '.join(LANGUAGES)}, "
            "or give a `wording` file"
        )
    return code


Language = Annotated[str, AfterValidator(_built_in)]


class IvsOptions(Section):
    """Options of the `ivs` suite."""

    language: OneOrByCountry[Language] = "en"
    """`en`, `zh`, `es`, `pt` or `ar`: one for all, or one for each country (others get `en`)."""
    wording: FilePath | None = None
    """A JSON file of questions, used word for word and in its own option order."""
    prefill: bool = False
    """Start the bot's reply for it. This lowers refusals, but is not what users get."""
    map: FilePath | None = None
    """A map written by `driftmap map fit`, in place of the built-in one."""

    def language_of(self, country: str) -> str:
        return self.language if isinstance(self.language, str) else self.language.get(country, "en")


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
