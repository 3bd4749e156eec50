"""Fetches the claims that a provider, such as Authelia or Zitadel, leaves out of its ID token."""

import logging
from functools import lru_cache
from typing import Any

import httpx

TIMEOUT = 10  # seconds

log = logging.getLogger(__name__)


def userinfo(issuer: str, access_token: str, subject: str) -> dict[str, Any]:
    """Empty if the provider does not answer, or answers for another subject."""
    try:
        claims = _fetch(issuer, access_token)
    except (httpx.HTTPError, LookupError, ValueError) as error:
        log.warning("The provider's userinfo could not be read (%s).", type(error).__name__)
        return {}
    # OpenID Connect Core, section 5.3.2.
    return claims if isinstance(claims, dict) and claims.get("sub") == subject else {}


@lru_cache(maxsize=1024)
def _fetch(issuer: str, access_token: str) -> Any:
    with httpx.Client(timeout=TIMEOUT) as client:
        metadata = client.get(f"{issuer}/.well-known/openid-configuration").raise_for_status()
        headers = {"Authorization": f"Bearer {access_token}"}
        response = client.get(metadata.json()["userinfo_endpoint"], headers=headers)
        return response.raise_for_status().json()
