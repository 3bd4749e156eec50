"""Who is reading, and what they may do."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from driftmap_core.settings.dashboard import Dashboard, LoginHeader, Oidc
from driftmap_dashboard.userinfo import userinfo

UNVERIFIED = "{} (not signed in)"


@dataclass(frozen=True)
class Reader:
    name: str | None
    """None where the dashboard has no sign-in."""
    may_read: bool
    may_act: bool

    def signature(self, typed: str) -> str:
        """The name that is recorded, marked if no sign-in confirmed it."""
        return self.name or (typed.strip() and UNVERIFIED.format(typed.strip()))


def current_reader(dashboard: Dashboard) -> Reader | None:
    """None for someone who has yet to sign in, or whose sign-in has expired."""
    access = dashboard.access
    if access and access.oidc:
        return from_claims(dashboard, access.oidc, _claims(access.oidc), time.time())
    if access and access.header:
        return from_headers(dashboard, access.header, st.context.headers)
    return Reader(None, True, not dashboard.given("reviewers"))


def _claims(oidc: Oidc) -> Mapping[str, Any]:
    claims = st.user.to_dict()
    if claims.get(oidc.name_claim) or not (token := st.user.tokens.get("access")):
        return claims
    return {**userinfo(oidc.issuer, token, str(claims.get("sub"))), **claims}


def from_claims(
    dashboard: Dashboard, oidc: Oidc, claims: Mapping[str, Any], now: float
) -> Reader | None:
    # Streamlit's cookie lasts 30 days whatever the token says.
    if not claims.get("is_logged_in") or claims.get("exp", 0) <= now:
        return None
    name = claims.get(oidc.name_claim)
    if not name or (
        oidc.name_claim == "email" and claims.get("email_verified") in (False, "false")
    ):
        return Reader(f"an account with no verified {oidc.name_claim}", False, False)
    groups = claims.get(oidc.groups_claim) or []
    return _reader(dashboard, str(name), [groups] if isinstance(groups, str) else groups)


def from_headers(dashboard: Dashboard, header: LoginHeader, headers: Mapping[str, str]) -> Reader:
    """The gate has checked that they come from the login proxy."""

    def text(name: str) -> str:
        return headers.get(name, "").encode("latin-1").decode(errors="replace")

    groups = text(header.groups).split(",") if header.groups else []
    return _reader(dashboard, text(header.name).strip(), groups)


def _reader(dashboard: Dashboard, name: str, groups: Sequence[str]) -> Reader:
    may_act = _listed(dashboard.reviewers, name, groups)
    return Reader(name, may_act or _listed(dashboard.viewers, name, groups), may_act)


def _listed(entries: Iterable[str], name: str, groups: Sequence[str]) -> bool:
    name, held = name.lower(), {str(group).strip().lower() for group in groups}
    for entry in (entry.strip().lower() for entry in entries):
        if entry.startswith("group:"):
            if entry.removeprefix("group:").strip() in held:
                return True
        elif entry in ("*", name) or (entry.startswith("*@") and name.endswith(entry[1:])):
            return True
    return False
