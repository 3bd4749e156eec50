"""A server of the client's own API, whose bytes are relayed."""

from yarl import URL

from driftmap_proxy.apis import APIS
from driftmap_proxy.upstreams.base import UpstreamReply, UpstreamRequest
from driftmap_proxy.upstreams.connection import Connection


class RelayedUpstream:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._targets = {path: self._target(path, "") for path in APIS}
        self.replaced_headers = connection.replaced_headers

    def prepare(self) -> None:
        pass

    def _target(self, path: str, query: str) -> bytes:
        url = self._connection.url / path
        if query:
            url = URL(f"{url}?{query}", encoded=True)
        if self._connection.query:
            url = url.update_query(self._connection.query)
        return self._connection.target(url)

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        target = (not request.query and self._targets.get(request.path)) or self._target(
            request.path, request.query
        )
        api = request.api.name if request.api else None
        return await self._connection.request(
            request.method, target, request.headers, request.body, api
        )
