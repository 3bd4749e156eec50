"""From a client's request to the call that its upstream gets."""

import re
from collections.abc import Mapping
from typing import Any

from driftmap_core.settings import ANY_ROUTE
from driftmap_policies.asgi import POLICY_HEADER, HttpError, Scope
from driftmap_policies.body import CHAT, RESPONSES, Body
from driftmap_policies.choice import COUNTRY_HEADER, PERSONA_HEADER, Choice, choose
from driftmap_proxy.headers import forwarded, readable_encodings, tokens
from driftmap_proxy.server.exchange import Exchange
from driftmap_proxy.server.keys import Caller
from driftmap_proxy.server.routing import MAX_QUOTED, Route, Table
from driftmap_proxy.upstreams.base import Call

GENERATING = (CHAT, RESPONSES)
# No dot segments, escapes or parameters: an upstream might resolve them to a path with no policy.
_PLAIN_PATH = re.compile(r"[\w@=~:-][\w.@=~:-]*(?:/[\w@=~:-][\w.@=~:-]*)*", re.ASCII)

Headers = Mapping[bytes, bytes]


def with_policy(
    exchange: Exchange, table: Table, caller: Caller, headers: Headers, raw: bytes
) -> tuple[Route, bytes]:
    """The route that a chat names, and its body with that route's policy and model."""
    if headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise HttpError(415, "unsupported_encoding", "Send the body without compression.")
    body = Body(raw, table.limits.max_depth)
    body.check(exchange.endpoint)
    route = _allowed(exchange, table.route(body.fields.get("model")), caller)
    switched_on = _switched_on(headers, caller)
    choice = exchange.choice = choose(route.policy, headers, probe=caller.probe)
    if choice.unknown and caller.probe:
        raise _unknown(choice, headers)
    changes: dict[str, Any] = {}
    if switched_on and route.policy and (text := route.text(choice)):
        changes = body.gaining(exchange.endpoint, text, route.inject)
        exchange.policy = route.policy.label
    if route.model:
        changes["model"] = route.model
    return route, body.edited(changes)


def untouched(exchange: Exchange, table: Table, caller: Caller, path: str) -> Route:
    """The route `"*"`, if it relays this path."""
    route = table.routes.get(ANY_ROUTE)
    if route and _PLAIN_PATH.fullmatch(path):
        for listed in route.relay:
            if path == listed or path.startswith(f"{listed}/"):
                exchange.endpoint = listed
                return _allowed(exchange, route, caller)
    if path.lower() in GENERATING:
        message = f"/v1/{path} takes POST only."
        raise HttpError(405, "method_not_allowed", message, headers=[(b"allow", b"POST")])
    message = (
        f"/v1/{path[:MAX_QUOTED]} is not relayed. Besides chat completions and responses, only the "
        'paths in the `relay` list of the route "*" are.'
    )
    raise HttpError(404, "unknown_path", message)


def call_for(
    route: Route, scope: Scope, path: str, headers: Headers, spent: list[bytes], body: bytes
) -> Call:
    """`spent` names the headers that held a key of ours."""
    dropped = route.dropped
    extra = []
    if not dropped.issuperset(spent):
        dropped = dropped.union(spent)
    if headers.get(b"connection", b"keep-alive") != b"keep-alive":
        dropped = dropped.union(tokens(headers[b"connection"]))
    accepted = headers.get(b"accept-encoding")
    if accepted and b"accept-encoding" not in dropped and (ours := readable_encodings(accepted)):
        dropped = dropped.union([b"accept-encoding"])
        extra.append(("accept-encoding", ours))
    query = scope["query_string"].decode("latin-1")
    return Call(scope["method"], path, query, forwarded(scope["headers"], dropped) + extra, body)


def _allowed(exchange: Exchange, route: Route, caller: Caller) -> Route:
    exchange.route = route.name
    if not caller.may_use(route.name):
        raise HttpError(403, "route_not_allowed", f"This key may not use the route `{route.name}`.")
    return route


def _switched_on(headers: Headers, caller: Caller) -> bool:
    switch = headers.get(POLICY_HEADER, b"").lower()
    if switch == b"off" and not caller.probe:
        raise HttpError(403, "audit_key_required", "Only the audit key may switch a policy off.")
    if switch not in (b"", b"on", b"off") and caller.probe:
        raise HttpError(400, "invalid_header", "X-Driftmap-Policy takes `on` or `off`.")
    return switch != b"off"


def _unknown(choice: Choice, headers: Headers) -> HttpError:
    kind = choice.unknown[0]
    value = headers[COUNTRY_HEADER if kind == "country" else PERSONA_HEADER][:MAX_QUOTED]
    known = "a country's code or English name" if kind == "country" else "a persona of the policy"
    return HttpError(400, f"unknown_{kind}", f"`{value.decode(errors='replace')}` is not {known}.")
