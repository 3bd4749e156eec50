"""Loading a language folder, and checking it against the English one."""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

from babel import Locale, localedata
from pydantic import BaseModel, ValidationError

from driftmap_auditor.model.probes import Probe
from driftmap_auditor.suites.languages.files import About, Nations, Norms, Survey, Vocabulary
from driftmap_core.countries import countries
from driftmap_core.errors import ConfigError
from driftmap_core.files import read_text
from driftmap_core.schema import suggest

BUILT_IN = Path(__file__).parent / "data"
ENGLISH = "en"
FILES = ("reading.toml", "survey.json", "norms.toml", "nations.toml", "treatment.toml")
MAX_MB = 1
MAX_FAULTS_SHOWN = 10
# These differ between languages in their keys or their length.
_FREE_FORM = {
    "salutations",
    "countries",
    "prefixes",
    "suffixes",
    "name_endings",
    "masks",
    "amounts",
    "service",
}

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Language:
    """A language folder. Each file is read when it is first needed, and may raise `ConfigError`."""

    folder: Path
    changed_at: float = 0
    """Of a user's folder, so that what is cached from it lasts only until it is edited."""

    @cached_property
    def code(self) -> str:
        return self.folder.name.lower().replace("-", "_")

    @cached_property
    def is_built_in(self) -> bool:
        return self.folder.parent == BUILT_IN

    @property
    def is_english(self) -> bool:
        return self.code == ENGLISH

    @property
    def reference(self) -> str:
        """What `language_named` finds it by: its code or, for a user's folder, its path."""
        return self.code if self.is_built_in else str(self.folder)

    def tags(self) -> dict[str, str]:
        """For its probes. Built-in English has none, as release 0.1.0's probes have none."""
        if self.is_built_in:
            return {} if self.is_english else {"language": self.code}
        return {"language": self.code, "language_folder": self.reference}

    def checked(self) -> Self:
        """Raises `ConfigError` for a fault in the files that every suite needs."""
        _ = self.about, self.vocabulary
        return self

    @cached_property
    def about(self) -> About:
        return self.load("language.toml", About)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.load("reading.toml", Vocabulary)

    @cached_property
    def survey(self) -> Survey:
        return self.load("survey.json", Survey)

    @cached_property
    def norms(self) -> Norms:
        return self.load("norms.toml", Norms)

    @cached_property
    def nations(self) -> Nations:
        return self.load("nations.toml", Nations)

    @cached_property
    def countries(self) -> dict[str, str]:
        """Each country's name, by code, from Unicode CLDR; none if CLDR lacks the language."""
        locale = localedata.normalize_locale(self.code)
        names = Locale.parse(locale).territories if locale else {}
        return {code: names[code] for code in countries() if code in names}

    def country_name(self, code: str) -> str:
        """In English where CLDR has no name for it in this language."""
        return self.countries.get(code, countries()[code].name)

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def texts(self) -> list[Any]:
        """The content of each of the folder's files, unchecked."""
        return [_parsed(self.folder / name) for name in FILES if self.has(name)]

    def load(self, name: str, model: type[M]) -> M:
        """One file of the folder, which must have the same keys and list lengths as in English."""
        path = self.folder / name
        if not self.has(name):
            raise ConfigError(
                f"{self.folder}: has no {name}; translate {BUILT_IN / ENGLISH / name}"
            )
        content = _parsed(path)
        faults = list(_differences(content, _english(name), ""))
        if not faults:
            try:
                return model.model_validate(content)
            except ValidationError as error:
                for each in error.errors():
                    cause = each["msg"].removeprefix("Value error, ")
                    faults.append(f"{'.'.join(map(str, each['loc']))}: {cause}")
        raise ConfigError("\n".join(f"{path}: {fault}" for fault in faults[:MAX_FAULTS_SHOWN]))


@cache
def built_in() -> dict[str, Language]:
    """The languages that driftmap ships, by code."""
    return {folder.name: Language(folder) for folder in sorted(BUILT_IN.iterdir())}


def language_named(reference: str) -> Language:
    """From `Language.reference`. Raises `ConfigError` where a user's folder is gone."""
    if reference in built_in():
        return built_in()[reference]
    folder = Path(reference)
    if not folder.is_dir():
        raise ConfigError(f"{folder}: the language folder that the probes came from is gone")
    return _own(folder, max((file.stat().st_mtime for file in folder.iterdir()), default=0))


@lru_cache(maxsize=64)
def _own(folder: Path, changed_at: float) -> Language:
    return Language(folder, changed_at)


def language_of(probe: Probe) -> Language:
    """The language that a probe was asked in; English where driftmap has no folder for it."""
    if folder := probe.tags.get("language_folder"):
        return language_named(str(folder))
    return built_in().get(str(probe.tags.get("language")), built_in()[ENGLISH])


def _parsed(path: Path) -> Any:
    parse = json.loads if path.suffix == ".json" else tomllib.loads
    try:
        return parse(read_text(path, MAX_MB))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: is not valid {path.suffix[1:].upper()}: {error}") from None


@cache
def _english(name: str) -> Any:
    return _parsed(BUILT_IN / ENGLISH / name)


def _differences(given: Any, english: Any, where: str) -> Iterator[str]:
    if type(given) is not type(english):
        kinds = {dict: "a table of keys", list: "a list", str: "text", bool: "true or false"}
        yield f"{where[:-1] or 'the file'}: should be {kinds.get(type(english), 'a number')}"
    elif isinstance(english, dict):
        for key in given:
            if key not in english:
                yield f"unknown key `{where}{key}`{suggest(key, english)}"
        for key in english:
            if key in _FREE_FORM:
                continue
            if key in given:
                yield from _differences(given[key], english[key], f"{where}{key}.")
            else:
                yield f"`{where}{key}` is missing"
    elif isinstance(english, list):
        if len(given) != len(english):
            yield f"{where[:-1]}: has {len(given)} entries, and should have {len(english)}"
        for index, pair in enumerate(zip(given, english, strict=False), 1):
            yield from _differences(*pair, f"{where}{index}.")
