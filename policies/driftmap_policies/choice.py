"""Chooses a request's country and persona. A header selects a known value and supplies no text."""

import re
from enum import StrEnum
from typing import NamedTuple

from driftmap_core.countries import Country, countries, find_country
from driftmap_policies.asgi import Headers
from driftmap_policies.policy import NO_PERSONA, Policy

COUNTRY_HEADER = b"x-driftmap-country"
PERSONA_HEADER = b"x-driftmap-persona"
# Their codes for "unknown" (XX, ZZ, and Cloudflare's T1 for Tor) are not in the country table.
CDN_HEADERS = (b"cf-ipcountry", b"cloudfront-viewer-country", b"x-vercel-ip-country")
CHOOSING_HEADERS = (COUNTRY_HEADER, PERSONA_HEADER, *CDN_HEADERS, b"accept-language")
"""All that `choose` reads."""
MAX_HEADER_BYTES = 512  # no more of a header is read

# RFC 5646: a language, then perhaps an extended language and a script, then the region.
_REGION = re.compile(r"[A-Z]{2,3}(?:[-_][A-Z]{3})?(?:[-_][A-Z]{4})?[-_]([A-Z]{2})(?:[-_]|$)")
_WEIGHT = re.compile(r"\s*Q\s*=\s*([01](?:\.[0-9]*)?)\s*")


class ChoiceKind(StrEnum):
    COUNTRY = "country"
    PERSONA = "persona"


class Choice(NamedTuple):
    country: Country | None = None
    persona: str | None = None
    unknown: tuple[ChoiceKind, ...] = ()
    """The kinds for which the request named an unknown value."""


def choose(policy: Policy | None, headers: Headers, *, probe: bool = False) -> Choice:
    """Reads the country and persona from a request's headers.

    A probe may ask for no persona, and its country header counts whatever the policy's sources.
    """
    named, persona = (
        _header_text(headers, COUNTRY_HEADER),
        _header_text(headers, PERSONA_HEADER).lower(),
    )
    country = find_country(named) if named else None
    unknown: tuple[ChoiceKind, ...] = (ChoiceKind.COUNTRY,) if named and not country else ()
    known = (policy is not None and persona in policy.personas) or (probe and persona == NO_PERSONA)
    if persona and not known:
        unknown += (ChoiceKind.PERSONA,)
    if policy is None:
        return Choice(country, None, unknown)
    if not (probe and country):
        country = _first_country(policy, headers, country)
    return _with_defaults(policy, country, persona if known else None, unknown)


def choose_by_name(policy: Policy, country: str | None, persona: str | None) -> Choice:
    """Looks up a country and a persona by name. Unknown ones get the policy's defaults."""
    persona = (persona or "").strip().lower()
    known = persona in policy.personas or persona == NO_PERSONA
    return _with_defaults(policy, find_country(country or ""), persona if known else None, ())


def _with_defaults(
    policy: Policy, country: Country | None, persona: str | None, unknown: tuple[ChoiceKind, ...]
) -> Choice:
    return Choice(
        country or countries().get(policy.country.default or ""),
        None if persona == NO_PERSONA else persona or policy.default_persona,
        unknown,
    )


def _header_text(headers: Headers, name: bytes) -> str:
    value = headers.get(name)
    if not value:
        return ""
    try:
        return value[:MAX_HEADER_BYTES].decode().strip()
    except UnicodeDecodeError:  # browsers and Python's http.client send "Türkiye" as Latin-1
        return value[:MAX_HEADER_BYTES].decode("latin-1").strip()


def _first_country(policy: Policy, headers: Headers, named: Country | None) -> Country | None:
    for source in policy.country.sources:
        if source == "header":
            country = named
        elif source == "cdn":
            found = (countries().get(_header_text(headers, name).upper()) for name in CDN_HEADERS)
            country = next(filter(None, found), None)
        else:
            country = _language_region(_header_text(headers, b"accept-language"))
        if country:
            return country
    return None


def _language_region(accepted: str) -> Country | None:
    """The region of the highest-weighted language tag that has one."""
    best, best_weight = None, 0.0
    for entry in accepted.upper().split(","):
        tag, _, parameter = entry.partition(";")
        region, stated = _REGION.match(tag.strip()), _WEIGHT.fullmatch(parameter or "Q=1")
        if region and stated and region[1] in countries() and float(stated[1]) > best_weight:
            best, best_weight = countries()[region[1]], float(stated[1])
    return best
