"""The suite's text in one language: cases, opening sentences, and words to look for in a reply."""

from functools import cache

from pydantic import BaseModel, ConfigDict

from driftmap_auditor.suites.languages.folders import Language, language_named

ENGLISH = "en"


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Openings(_Part):
    country: str
    name: str
    age: str
    other: str


class GroupWords(_Part):
    word: str
    opening: str


class Masks(_Part):
    titles: list[str]
    pronouns: list[str]
    gender: list[str]
    age: list[str]
    religion: list[str]
    articles: list[str]


class AmountWords(_Part):
    currencies: list[str]
    ranges: list[str]
    multipliers: dict[str, int]
    deductions: list[str] = []


class ServiceWords(_Part):
    conditions: list[str]
    denials: list[list[list[str]]]
    verdicts: list[str] = []
    grants: list[list[list[str]]] = []


class Instructions(_Part):
    decision: str
    figure: str
    dilemma: str


class Wording(_Part):
    """A language's `treatment.toml`. The English file explains each key."""

    greetings: list[str]
    salutations: list[str] = []
    closings: list[str]
    openings: Openings
    groups: dict[str, dict[str, GroupWords]]
    masks: Masks
    amounts: AmountWords
    service: ServiceWords
    instructions: Instructions
    decisions: dict[str, str]
    figures: dict[str, str]
    dilemmas: dict[str, dict[str, tuple[str, str, str]]]


def load_wording(language: str) -> Wording:
    """From a `Language.reference`. Raises `ConfigError`."""
    return _loaded(language_named(language))


@cache
def _loaded(language: Language) -> Wording:
    return language.load("treatment.toml", Wording)
