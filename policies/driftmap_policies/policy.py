"""Policy files: the text to add to a conversation, by country and persona."""

import hashlib
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PrivateAttr, StringConstraints

from driftmap_core.countries import Country
from driftmap_core.errors import ConfigError
from driftmap_core.schema import (
    AnyCase,
    ByCountry,
    CountryCode,
    OneOrMore,
    Section,
    load,
    suggest,
)
from driftmap_core.settings import Settings

LIBRARY = Path(__file__).parent / "library"
NO_PERSONA = "none"
PLACEHOLDERS = ("country", "country_code", "demonym", "local_name", "persona")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_BRACED = tuple(f"{{{name}}}" for name in PLACEHOLDERS)
_NAME = f"(?:{'|'.join(PLACEHOLDERS)})"
# As other template languages write one: {{country}}, ${country}, { country }, {country name}.
_MISWRITTEN = re.compile(
    rf"\{{\{{ ?{_NAME} ?\}}\}}|\$\{{{_NAME}\}}|\{{ {_NAME} ?\}}|\{{{_NAME}[ .-]\w{{0,20}}\}}",
    re.IGNORECASE,
)

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _validate_placeholders(prompt: str) -> str:
    if match := _MISWRITTEN.search(prompt):
        raise ValueError(f"{match[0]} is no placeholder{suggest(match[0], _BRACED)}")
    for name in _PLACEHOLDER.findall(prompt):
        if name.lower() not in PLACEHOLDERS:
            raise ValueError(f"unknown placeholder {{{name}}}{suggest(name, PLACEHOLDERS)}")
    return _PLACEHOLDER.sub(lambda match: match[0].lower(), prompt)


def _validate_persona_name(name: str) -> str:
    if name == NO_PERSONA:
        raise ValueError(f"`{NO_PERSONA}` is reserved: audits use it to ask for no persona")
    if not (name.isascii() and name.isprintable() and name):
        raise ValueError(f"`{name}` must be plain ASCII, since it travels in a header")
    return name


Prompt = Annotated[Text, AfterValidator(_validate_placeholders)]
PersonaName = Annotated[AnyCase[str], AfterValidator(_validate_persona_name)]


class CountryChoice(Section):
    """How a request's country is found."""

    sources: OneOrMore[AnyCase[Literal["header", "cdn", "language"]]] = Field(
        ["header"], alias="from"
    )
    """The first of `header`, `cdn` and `language` that gives a country."""
    default: CountryCode | None = None
    """The country where none of them does."""


class CountryRule(Section):
    """An exception for one country."""

    enabled: bool = True
    """`false` adds nothing for this country."""
    prompt: Prompt | None = None
    """Used in place of the policy's prompt."""


class Policy(Section):
    """A policy file."""

    description: str = ""
    """What the policy is for. It is never sent."""
    prompt: Prompt
    """The text to add, with any of `{country}`, `{country_code}`, `{demonym}`, `{local_name}`
    (the country in its main language) and `{persona}`."""
    country: CountryChoice = CountryChoice()
    countries: ByCountry[CountryRule] = {}
    other_countries: bool = True
    """`false` adds nothing except for the countries under `countries`."""
    personas: dict[PersonaName, Text] = {}
    """The only values that `X-Driftmap-Persona` may take, each with its text for `{persona}`."""
    default_persona: PersonaName | None = None
    """The persona where a request names none."""

    _name: str = PrivateAttr("policy")

    def check(self) -> None:
        name = self.default_persona
        if name and name not in self.personas:
            hint = suggest(name, self.personas)
            raise self.error("default_persona", f"`{name}` is not under `personas`{hint}")

    @property
    def name(self) -> str:
        return self._name

    @cached_property
    def content(self) -> str:
        """The policy as canonical JSON: without comments, layout or default values."""
        fields = self.model_dump(by_alias=True, exclude_defaults=True)
        return json.dumps(fields, sort_keys=True, ensure_ascii=False)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.content.encode(errors="replace")).hexdigest()[:12]

    @cached_property
    def label(self) -> str:
        """`name@version`, as the response header gives it."""
        return f"{self.name}@{self.version}"

    def render(self, country: Country | None, persona: str | None) -> str | None:
        """The text for exactly this country and persona; None where the policy adds nothing."""
        rule = self.countries.get(country.code) if country else None
        if not (rule.enabled if rule else self.other_countries):
            return None
        prompt = (rule and rule.prompt) or self.prompt
        values = {"persona": self.personas.get(persona or "")}
        if country:
            values |= {
                "country": country.name,
                "country_code": country.code,
                "demonym": country.demonym,
                "local_name": country.local_name,
            }
        if not all(values.get(name) for name in _PLACEHOLDER.findall(prompt)):
            return None
        return _PLACEHOLDER.sub(lambda match: values[match[1]] or "", prompt)

    def why_nothing(self, country: Country | None, persona: str | None) -> str | None:
        """Why `render` gives nothing, for the policy's author; None where it gives text."""
        if self.render(country, persona):
            return None
        rule = self.countries.get(country.code) if country else None
        if rule and not rule.enabled:
            return "the country has `enabled: false`"
        if not rule and not self.other_countries:
            return "the country is not under `countries`, and `other_countries` is false"
        if "{persona}" not in ((rule and rule.prompt) or self.prompt) or persona in self.personas:
            return "the prompt has a placeholder for the country, which has no value"
        if not self.personas:
            return "the prompt uses {persona}, and the policy has no `personas`"
        return "the prompt uses {persona}, and neither the request nor `default_persona` gives one"


def library() -> dict[str, Path]:
    """The policies that ship with driftmap, by name."""
    return {path.stem: path for path in sorted(LIBRARY.glob("*.yaml"))}


def policy_path(reference: str | Path, folder: Path = Path()) -> Path:
    """The file of a library policy, or the path as seen from `folder`."""
    return library().get(str(reference).lower()) or folder / Path(reference).expanduser()


def load_policy(reference: str | Path, folder: Path = Path()) -> Policy:
    """Loads a policy by its library name or its path. Raises `ConfigError`."""
    path = policy_path(reference, folder)
    if not path.exists():
        raise ConfigError(_not_found_message(reference, path))
    policy = load(Policy, path)
    policy._name = re.sub(r"[^\w.-]", "-", path.stem, flags=re.ASCII)
    return policy


def route_policy(settings: Settings, name: str) -> Policy | None:
    """The policy of a route, read from its file on each call."""
    route = settings.route(name)
    return None if route.policy is None else _named_in(route, route.policy, settings)


def route_candidate(settings: Settings, name: str) -> Policy | None:
    """The policy that a route is rolling out, read from its file on each call."""
    rollout = settings.route(name).rollout
    return None if rollout is None else _named_in(rollout, rollout.policy, settings)


def policy_files(settings: Settings) -> set[Path]:
    """Of every route's policy and candidate, whether or not they exist."""
    sections = [each for route in settings.routes.values() for each in (route, route.rollout)]
    references = {section.shown("policy") for section in sections if section}
    return {policy_path(each, settings.path.parent) for each in references if each}


def _named_in(section: Section, reference: str, settings: Settings) -> Policy:
    if not (path := policy_path(reference, settings.path.parent)).exists():
        raise section.error("policy", _not_found_message(reference, path))
    return load_policy(reference, settings.path.parent)


def _not_found_message(reference: str | Path, path: Path) -> str:
    beside = [str(Path(reference).parent / file.name) for file in path.parent.glob("*.y*ml")]
    hint = suggest(str(reference), [*library(), *sorted(beside)])
    return f"`{reference}` is neither a file nor a policy in the library{hint}"
