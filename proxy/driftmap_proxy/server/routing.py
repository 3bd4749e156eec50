"""Builds the routing table from a config. A request keeps its table across a reload."""

import os
from dataclasses import dataclass, field, replace

from driftmap_core.errors import ConfigError
from driftmap_core.files import MB
from driftmap_core.providers.apis import Api
from driftmap_core.settings import ANY_ROUTE, Settings
from driftmap_core.settings.proxy import ProxyLimits
from driftmap_core.settings.proxy import Upstream as UpstreamSettings
from driftmap_core.settings.values import Address
from driftmap_core.yamlfile import variable_values
from driftmap_policies.asgi import Headers
from driftmap_policies.choice import CHOOSING_HEADERS, Choice, choose
from driftmap_policies.conversation import Inject
from driftmap_policies.errors import BodyError, ErrorCode, HttpError
from driftmap_policies.payload import SMALL_BYTES
from driftmap_policies.policy import Policy, route_candidate, route_policy
from driftmap_proxy.headers import NOT_FORWARDED
from driftmap_proxy.server.keys import AUDITOR, Caller, Keyring
from driftmap_proxy.server.options import Options
from driftmap_proxy.server.sides import Halted, Split
from driftmap_proxy.upstreams.base import Upstream
from driftmap_proxy.upstreams.blueprint import Blueprint
from driftmap_proxy.upstreams.embedded import EmbeddedModels, EmbeddedUpstream
from driftmap_proxy.upstreams.http import Sessions
from driftmap_proxy.upstreams.offload import ChildProcess, OffloadingUpstream

AUDIT_KEY_VARIABLE = "DRIFTMAP_AUDIT_KEY"
MAX_QUOTED = 100  # characters of a client's text in an error
# How many sets of header values a route remembers its choice for, and the size of one.
MAX_CHOSEN, MAX_CHOSEN_BYTES = 256, 128


@dataclass(slots=True)
class Route:
    name: str
    upstream: Upstream
    model: str | None
    provider: str
    policy: Policy | None
    inject: Inject
    relay: tuple[str, ...]
    dropped_headers: frozenset[bytes]  # the client's headers that are not forwarded
    response_store: tuple[str, ...] = field(repr=False)
    """The same for routes whose stored responses are in one account. Empty if none can be."""
    speaks_responses: bool  # by `upstream.api`
    split: Split | None = None
    candidate: "Route | None" = None
    """The same route with the policy that it is rolling out."""
    _texts: dict[tuple[str | None, str | None], str | None] = field(default_factory=dict)
    _chosen: dict[tuple[object, ...], tuple[Choice, str | None]] = field(default_factory=dict)

    def choose(self, headers: Headers, probe: bool) -> tuple[Choice, str | None]:
        """A request's country and persona, and the policy's text for them."""
        values = tuple(map(headers.get, CHOOSING_HEADERS))
        if chosen := self._chosen.get((probe, values)):
            return chosen
        choice = choose(self.policy, headers, probe=probe)
        chosen = choice, self._policy_text(choice)
        if len(self._chosen) == MAX_CHOSEN:
            self._chosen.clear()
        if sum(map(len, filter(None, values))) <= MAX_CHOSEN_BYTES:
            self._chosen[probe, values] = chosen
        return chosen

    def _policy_text(self, choice: Choice) -> str | None:
        """Only known values can be chosen, so this cache is bounded."""
        key = choice.country.code if choice.country else None, choice.persona
        if self.policy and key not in self._texts:
            self._texts[key] = self.policy.render(choice.country, choice.persona)
        return self._texts.get(key)


@dataclass(frozen=True, slots=True)
class RoutingTable:
    settings: Settings
    limits: ProxyLimits
    keys: Keyring
    routes: dict[str, Route]
    small_bytes: float
    """A body of up to this size is within the limit, and outside the memory budget."""

    def prepare(self) -> None:
        for route in self.routes.values():
            route.upstream.prepare()

    def route(self, model: str | None) -> Route:
        """The route that a request's `model` names. Raises a 400 or 404."""
        if model is not None and model in self.routes:
            return self.routes[model]
        if ANY_ROUTE in self.routes:
            return self.routes[ANY_ROUTE]
        if model is None:
            raise model_required()
        message = f"There is no route `{model[:MAX_QUOTED]}`. GET /v1/models lists the routes."
        raise HttpError(ErrorCode.UNKNOWN_ROUTE, message, param="model")


def model_required() -> BodyError:
    return BodyError("`model` is required, as a string.", "model")


class RoutingTableBuilder:
    """Builds routing tables, which share its sessions, child process and embedded models."""

    def __init__(self, options: Options, address: Address) -> None:
        self._options = options
        self._address = address
        self._sessions = Sessions()
        self.child = ChildProcess()
        self.halted = Halted()
        self.models = EmbeddedModels(options.config)

    def build(self, settings: Settings) -> RoutingTable:
        """Raises `ConfigError`."""
        keys = build_keyring(settings, self._address, private=self._options.private)
        names = self._options.routes or settings.routes
        routes = {name: self._route(settings, name) for name in names}
        small_bytes = min(SMALL_BYTES, settings.proxy.max_body_mb * MB)
        return RoutingTable(settings, settings.proxy, keys, routes, small_bytes)

    def _route(self, settings: Settings, name: str) -> Route:
        route = settings.route(name)
        config, policy = route.upstream, route_policy(settings, name)
        upstream = self._upstream(name, config, settings)
        built = Route(
            name=name,
            upstream=upstream,
            model=config.local or config.model,
            provider=_provider(config),
            policy=policy,
            inject=config.inject,
            relay=tuple(path.strip("/").removeprefix("v1/") for path in route.relay),
            dropped_headers=NOT_FORWARDED | upstream.replaced_headers,
            response_store=_response_store(config),
            speaks_responses=config.api is Api.RESPONSES,
        )
        if route.rollout and (candidate := route_candidate(settings, name)):
            built.candidate = replace(built, policy=candidate, _texts={}, _chosen={})
            built.split = Split(name, route.rollout, policy, candidate, self.halted)
        return built

    def _upstream(self, name: str, config: UpstreamSettings, settings: Settings) -> Upstream:
        variables = tuple(variable_values(settings.path)) if config.http else ()

        def at(url: str | None) -> Upstream:
            blueprint = Blueprint(name, config, settings.proxy, url, variables)
            if blueprint.only_relays:
                return blueprint.build(self._sessions)
            return OffloadingUpstream(blueprint, self._sessions, self.child)

        return (
            EmbeddedUpstream(self.models.get(config.local), at) if config.local else at(config.url)
        )


def _provider(config: UpstreamSettings) -> str:
    """As traces name it. For a server, the provider whose API it speaks."""
    if config.url or config.local:
        return "anthropic" if config.api is Api.MESSAGES else "openai"
    return str(config.model).split("/")[0]


def _response_store(config: UpstreamSettings) -> tuple[str, ...]:
    if not config.url or config.http or config.api not in (None, Api.RESPONSES):
        return ()
    return config.url, str(config.api_key), str(config.headers), str(config.query)


def build_keyring(settings: Settings, address: Address, *, private: bool) -> Keyring:
    audit_key = os.environ.get(AUDIT_KEY_VARIABLE, "").strip() or settings.audit_key
    callers = {audit_key: AUDITOR} if audit_key else {}
    if private:
        if not audit_key:
            raise ConfigError(f"a private proxy needs `audit_key`, or {AUDIT_KEY_VARIABLE}")
        return Keyring(callers, required=True)
    if not settings.keys and not address.is_loopback:
        raise settings.error(
            "listen",
            f"without `keys` the proxy listens on loopback only, and {address.host} is beyond it; "
            "add `keys: {web: ${WEB_KEY}}`",
        )
    for name, key in settings.keys.items():
        if duplicate := callers.get(key.key):
            other = "the audit key" if duplicate.probe else f"`{duplicate.name}`"
            raise key.error("key", f"the key `{name}` is the same as {other}; each must differ")
        routes = None if key.routes is None else frozenset(key.routes)
        callers[key.key] = Caller(name, routes, key.rpm)
    return Keyring(callers, required=bool(settings.keys))
