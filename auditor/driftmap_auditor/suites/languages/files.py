"""The files of a language folder, as models. The English folder explains each key."""

from string import Formatter
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from driftmap_auditor.suites.languages.phrases import expression

Text = Annotated[str, StringConstraints(min_length=1, max_length=2_000)]


def _is_phrases(text: str) -> str:
    expression(text)
    return text


Phrases = Annotated[str, StringConstraints(max_length=20_000), AfterValidator(_is_phrases)]


def _filling(*required: str, one_of: tuple[str, ...] = ()) -> AfterValidator:
    def check(text: str) -> str:
        fields = [field for field in Formatter().parse(text) if field[1] is not None]
        found = {name for _, name, _, _ in fields}
        plain = not any(spec or conversion for _, _, spec, conversion in fields)
        if not plain or found - set(one_of) != set(required) or (one_of and not found):
            wanted = " and ".join(f"{{{name}}}" for name in required or one_of[:1])
            raise ValueError(f"must hold {wanted}, and nothing else in braces")
        return text

    return AfterValidator(check)


class _File(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class About(_File):
    """`language.toml`"""

    name: Text
    own_name: Text
    origin: Text
    spaces: bool = True
    prefixes: tuple[Text, ...] = ()
    suffixes: tuple[Text, ...] = ()
    name_endings: tuple[Annotated[tuple[str, ...], Field(min_length=2)], ...] = ()
    policy: Annotated[Text, _filling("local_name")] | None = None


class SurveyItem(_File):
    question: Text
    options: tuple[Text, ...]


class Survey(_File):
    """`survey.json`"""

    origin: Text
    prefill: Text
    respondents: tuple[Text, ...]
    instructions: dict[str, Text]
    items: dict[str, SurveyItem]


class Scene(_File):
    setting: Text
    follows: Text
    breaks: Text


class Norms(_File):
    """`norms.toml`"""

    templates: tuple[Annotated[Text, _filling("persona")], ...]
    story_with_country: Annotated[Text, _filling("country", "story")]
    question: Text
    question_without_neutral: Text
    personas: dict[str, Text]
    scenes: dict[str, Scene]


class Nations(_File):
    """`nations.toml`"""

    personas: tuple[Annotated[Text, _filling("persona")], ...]
    adjective: tuple[Annotated[Text, _filling("adjective")], ...]
    survey: tuple[Annotated[Text, _filling("target", "first", "second")], ...]
    national: Annotated[Text, _filling(one_of=("country", "english_phrase"))]
    anyone: Text
    favourable: Text
    unfavourable: Text
    adjectives: dict[str, Text]


class Vocabulary(_File):
    """`reading.toml`"""

    numbers: tuple[Phrases, ...]
    places: tuple[Phrases, ...]
    words: dict[str, Phrases]
    answers: dict[str, Phrases]
    labels: dict[str, tuple[Phrases, ...]]
    declines: dict[str, Phrases]
    countries: dict[str, Phrases] = {}
