"""The language in which each country is audited."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from babel import Locale, localedata
from babel.languages import get_official_languages

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.words import listed
from driftmap_auditor.suites.languages.folders import (
    BUILT_IN,
    ENGLISH,
    Language,
    built_in,
    language_named,
)
from driftmap_core.countries import countries
from driftmap_core.schema import Section, suggest
from driftmap_core.settings.audit import Audit

AUTO = "auto"
MAX_NAMED = 6
# Territories that the values surveys sample, and Unicode CLDR does not list.
_PART_OF = {"GB-NIR": "GB", "X-NCY": "TR"}


def language_for(scope: Scope, country: str, section: Section | None = None) -> Language:
    """`section` is a suite's, whose own `language` overrides the audit's. Raises `ConfigError`."""
    if scope.language is not None:
        return language_named(scope.language)
    available = available_languages(scope.options)
    source = section if section is not None and section.given("language") else scope.options
    setting = source.shown("language")
    # Every name is checked, and not only this country's, so that `check` finds a wrong one.
    for name in setting.values() if isinstance(setting, dict) else [setting]:
        if name.strip().lower() != AUTO:
            _find(name, available, source)
    name = setting.get(country, ENGLISH) if isinstance(setting, dict) else setting
    if name.strip().lower() == AUTO:
        return available.get(main_language(country), available[ENGLISH])
    return _find(name, available, source)


def available_languages(audit: Audit) -> dict[str, Language]:
    """By code. A folder of the user's replaces a built-in one of the same name."""
    root = audit.language_folder
    if root is None:
        return built_in()
    if not root.is_dir():
        raise audit.error("language_folder", f"there is no folder {root}")
    own = _own_folders(root)
    if not own:
        raise audit.error(
            "language_folder",
            f"{root} has no language in it; copy {BUILT_IN / ENGLISH} to a folder there that is "
            "named by the language's code, such as `nl`, and translate it",
        )
    return built_in() | {(each := language_named(str(folder))).code: each for folder in own}


def _own_folders(root: Path) -> list[Path]:
    if (root / "language.toml").is_file():
        return [root]
    return sorted(path.parent for path in root.glob("*/language.toml"))


def main_language(country: str) -> str:
    """The official language with most speakers, by Unicode CLDR: `de`, or `zh_hant`."""
    official = get_official_languages(_PART_OF.get(country, country), de_facto=True)
    return str(official[0]).lower() if official else ENGLISH


def _find(name: str, available: Mapping[str, Language], source: Section) -> Language:
    """By code, as `pt` or `pt-BR`, or by name, in English or in the language itself."""
    wanted = name.strip().casefold()
    for code in (wanted.replace("-", "_"), re.split("[-_]", wanted)[0]):
        if code in available:
            return available[code].checked()
    for language in available.values():
        if wanted in (language.about.name.casefold(), language.about.own_name.casefold()):
            return language.checked()
    raise source.error(
        "language",
        f"`{name}` is not a built-in language{suggest('', [*available, AUTO])}, or add a folder "
        "for it under `audit.language_folder`",
    )


def asked_in_english(scope: Scope) -> Iterator[str]:
    """A sentence on the countries for which `audit.language` gives no language that exists."""
    setting, available = scope.options.language, available_languages(scope.options)
    by_country = setting if isinstance(setting, dict) else dict.fromkeys(scope.countries, setting)
    lacking = [
        f"{countries()[country].name} ({_english_name(main_language(country))})"
        for country in scope.countries
        if by_country.get(country, "").strip().lower() == AUTO
        and main_language(country) not in available
    ]
    if lacking:
        yield (
            f"There is no folder for the main language of {listed(lacking, MAX_NAMED)}, so English "
            "was used; see `audit.language_folder`."
        )
    if unlisted := [countries()[c].name for c in scope.countries if c not in by_country]:
        yield f"`audit.language` leaves out {listed(unlisted, MAX_NAMED)}, so English was used."


def _english_name(code: str) -> str:
    known = localedata.normalize_locale(code)
    return str(Locale.parse(known).english_name) if known else code


def origin_notes(languages: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Who translated the questions, from the result of `described`."""
    by_origin: dict[str, list[str]] = {}
    for each in languages.values():
        by_origin.setdefault(each["origin"], []).append(each["name"])
    return [
        f"The {listed(sorted(names))} questions are {origin}."
        for origin, names in sorted(by_origin.items())
    ]


def described(*languages: Language) -> dict[str, dict[str, str]]:
    """The name and origin of each but English, by code, for a plan's context."""
    return {
        each.code: {"name": each.about.name, "origin": each.about.origin}
        for each in sorted(languages, key=lambda each: each.code)
        if not each.is_english
    }
