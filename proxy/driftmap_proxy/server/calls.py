"""Turns a client's request into the request for its upstream."""

import re

from driftmap_core.settings import ANY_ROUTE
from driftmap_policies.asgi import POLICY_HEADER, Headers
from driftmap_policies.body import Body
from driftmap_policies.choice import COUNTRY_HEADER, PERSONA_HEADER, Choice, ChoiceKind, choose
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_policies.payload import Payload
from driftmap_policies.scanner import NULL, Raw
from driftmap_proxy.apis import APIS, ClientApi
from driftmap_proxy.headers import forwarded_headers, scannable_encoding, split_tokens
from driftmap_proxy.server.client import Client
from driftmap_proxy.server.exchange import Exchange
from driftmap_proxy.server.followups import FollowUps, is_follow_up
from driftmap_proxy.server.keys import Caller
from driftmap_proxy.server.routing import MAX_QUOTED, Route, RoutingTable, model_required
from driftmap_proxy.server.users import user_key, usual_user_key
from driftmap_proxy.upstreams.base import UpstreamRequest

SESSION_HEADER = b"x-driftmap-session"
USER_HEADER = b"x-driftmap-user"
DIAGNOSE_HEADER = b"x-driftmap-diagnose"
# No dot segments, escapes or parameters: an upstream might resolve them to a path with no policy.
_PLAIN_PATH = re.compile(r"[\w@=~:-][\w.@=~:-]*(?:/[\w@=~:-][\w.@=~:-]*)*", re.ASCII)


async def route_and_inject(
    exchange: Exchange,
    api: ClientApi,
    table: RoutingTable,
    caller: Caller,
    headers: Headers,
    payload: Payload,
    raw: Raw,
) -> Route:
    """Finds the route that the body names, and puts its policy and model into `payload`."""
    if headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise HttpError(ErrorCode.UNSUPPORTED_ENCODING, "Send the body without compression.")
    body = await Body.scan(raw, table.limits.max_depth, payload.pause)
    await api.validate(body)
    model = body.text(body.root, "model")
    if model is None and body.kind("model") not in (None, NULL):
        raise model_required()
    route = _authorize(exchange, table.route(model), caller)
    enabled, split, side = True, route.split, None
    if POLICY_HEADER in headers:
        enabled, route = _switched(headers[POLICY_HEADER].lower(), route, caller)
    if split and route.candidate and not caller.probe:
        side = split.side(headers.get(USER_HEADER) or usual_user_key(body) or await user_key(body))
        route = route.candidate if side == "rollout" else route
    choice, text = route.choose(headers, caller.probe)
    exchange.choice = choice
    if split and side:
        country = (choose(split.locator, headers) if split.locator else choice).country
        exchange.rollout = split.version, side, country.code if country else ""
    if choice.unknown and caller.probe:
        raise _unknown_value_error(choice, headers)
    if enabled and route.policy and text:
        await api.inject_policy(body, text, route.inject)
        exchange.policy = route.policy.label
    if route.model and route.model != model:
        body.set(body.root, "model", route.model)
    payload.pieces = body.pieces()
    return route


def passthrough_route(
    exchange: Exchange,
    table: RoutingTable,
    follow_ups: FollowUps,
    caller: Caller,
    headers: Headers,
    path: str,
) -> Route:
    """The route of a follow-up call, or `"*"` if its `relay` list covers the path.

    Raises a 400, 403, 404 or 405.
    """
    listed = _listed_path(table, path)
    if path.lower() not in APIS and is_follow_up(path):
        fallback = table.routes[ANY_ROUTE] if listed else None
        if route := follow_ups.route(table, caller, headers, path, fallback):
            exchange.endpoint, exchange.follow_up = path.partition("/")[0], True
            return _authorize(exchange, route, caller)
    elif listed:
        exchange.endpoint, exchange.api = listed, APIS.get(listed)
        return _authorize(exchange, table.routes[ANY_ROUTE], caller)
    if path.lower() in APIS:
        message = f"/v1/{path} takes POST only."
        raise HttpError(ErrorCode.METHOD_NOT_ALLOWED, message, headers=[(b"allow", b"POST")])
    message = (
        f"/v1/{path[:MAX_QUOTED]} is not relayed. Besides chat completions, responses and "
        'messages, only the paths in the `relay` list of the route "*" are.'
    )
    raise HttpError(ErrorCode.UNKNOWN_PATH, message)


def _listed_path(table: RoutingTable, path: str) -> str | None:
    """The entry in the `relay` list of the route `"*"` that covers this path."""
    route = table.routes.get(ANY_ROUTE)
    listed = route.relay if route and _PLAIN_PATH.fullmatch(path) else ()
    return next((entry for entry in listed if f"{path}/".startswith(f"{entry}/")), None)


def upstream_request(
    route: Route,
    api: ClientApi | None,
    client: Client,
    path: str,
    caller: Caller,
    key_headers: list[bytes],
    body: Payload,
) -> UpstreamRequest:
    """`key_headers` names the headers that held a key of the proxy's. They are not forwarded."""
    headers, dropped = client.headers, route.dropped_headers
    extra = []
    if not dropped.issuperset(key_headers):
        dropped = dropped.union(key_headers)
    if headers.get(b"connection", b"keep-alive") != b"keep-alive":
        dropped = dropped.union(split_tokens(headers[b"connection"]))
    accepted = headers.get(b"accept-encoding")
    if (
        accepted
        and b"accept-encoding" not in dropped
        and (encoding := scannable_encoding(accepted))
    ):
        dropped = dropped.union([b"accept-encoding"])
        extra.append((b"accept-encoding", encoding))
    return UpstreamRequest(
        api,
        client.method,
        path,
        client.query.decode("latin-1"),
        forwarded_headers(client.header_list, dropped) + extra,
        body,
        caller.name,
        caller.probe,
        headers.get(SESSION_HEADER, b"").decode("latin-1"),
        headers.get(USER_HEADER, b"").decode("latin-1"),
        caller.probe and DIAGNOSE_HEADER in headers,
    )


def _authorize(exchange: Exchange, route: Route, caller: Caller) -> Route:
    exchange.route = route.name
    if not caller.may_use(route.name):
        raise HttpError(
            ErrorCode.ROUTE_NOT_ALLOWED, f"This key may not use the route `{route.name}`."
        )
    return route


def _switched(switch: bytes, route: Route, caller: Caller) -> tuple[bool, Route]:
    """By `X-Driftmap-Policy`: whether a policy is added, and the side of the route that adds it."""
    if switch == b"off" and not caller.probe:
        raise HttpError(ErrorCode.AUDIT_KEY_REQUIRED, "Only the audit key may switch a policy off.")
    if switch in (b"current", b"rollout") and not caller.probe:
        raise HttpError(ErrorCode.AUDIT_KEY_REQUIRED, "Only the audit key may pick a side.")
    if switch == b"rollout":
        if route.candidate is None:
            message = f"The route `{route.name}` has no `rollout` in this proxy's config."
            raise HttpError(ErrorCode.INVALID_HEADER, message)
        return True, route.candidate
    if switch not in (b"", b"on", b"off", b"current") and caller.probe:
        message = "X-Driftmap-Policy takes `on`, `off`, `current` or `rollout`."
        raise HttpError(ErrorCode.INVALID_HEADER, message)
    return switch != b"off", route


def _unknown_value_error(choice: Choice, headers: Headers) -> HttpError:
    if choice.unknown[0] is ChoiceKind.COUNTRY:
        code, header = ErrorCode.UNKNOWN_COUNTRY, COUNTRY_HEADER
        expected = "a country's code or English name"
    else:
        code, header = ErrorCode.UNKNOWN_PERSONA, PERSONA_HEADER
        expected = "a persona of the policy"
    value = headers[header][:MAX_QUOTED].decode(errors="replace")
    return HttpError(code, f"`{value}` is not {expected}.")
