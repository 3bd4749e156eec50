"""What an upstream is built from, in a form that can be sent to another process."""

from dataclasses import dataclass, field

from driftmap_core.providers.apis import Api
from driftmap_core.settings.proxy import ProxyLimits
from driftmap_core.settings.proxy import Upstream as UpstreamSettings
from driftmap_proxy.upstreams.base import Upstream, UpstreamRequest
from driftmap_proxy.upstreams.connection import Connection
from driftmap_proxy.upstreams.http import HttpUpstream
from driftmap_proxy.upstreams.http.sessions import SessionStore
from driftmap_proxy.upstreams.relayed import RelayedUpstream
from driftmap_proxy.upstreams.single_api import SingleApiUpstream
from driftmap_proxy.upstreams.translated import TranslatedUpstream


@dataclass(frozen=True)
class Blueprint:
    route: str
    config: UpstreamSettings
    limits: ProxyLimits
    url: str | None = field(repr=False)
    """The config's, or that of an embedded model."""
    variables: tuple[str, ...] = field(repr=False)
    """The values of the environment variables that the config names, which are masked."""

    def build(self, sessions: SessionStore) -> Upstream:
        """Raises `ConfigError`."""
        config = self.config
        if not self.url:
            return TranslatedUpstream(config, self.limits)
        connection = Connection(self.url, config, self.limits.connect_timeout)
        if config.http:
            bot = HttpUpstream(self.route, config.http, connection, sessions, self.variables)
            return SingleApiUpstream(bot, Api.CHAT, connection.secrets)
        relayed = RelayedUpstream(connection)
        return SingleApiUpstream(relayed, config.api, connection.secrets) if config.api else relayed

    @property
    def only_relays(self) -> bool:
        return bool(self.url) and not self.config.http and not self.config.api

    def decodes(self, request: UpstreamRequest) -> bool:
        """Whether the upstream parses this request's whole body, and does not relay it."""
        api = request.api
        return bool(
            api and api.is_chat and api.name is not self.config.api and not self.only_relays
        )
