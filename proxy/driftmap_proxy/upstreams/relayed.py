"""A server of the client's own API, whose bytes are relayed."""

from yarl import URL

from driftmap_proxy.apis import APIS
from driftmap_proxy.upstreams.base import UpstreamReply, UpstreamRequest
from driftmap_proxy.upstreams.connection import Connection


class RelayedUpstream:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._urls = {path: self._url(path, "") for path in APIS}
        self.replaced_headers = connection.replaced_headers

    def prepare(self) -> None:
        pass

    def _url(self, path: str, query: str) -> URL:
        url = self._connection.url / path
        if query:
            url = URL(f"{url}?{query}", encoded=True)
        return url.update_query(self._connection.query) if self._connection.query else url

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        url = (not request.query and self._urls.get(request.path)) or self._url(
            request.path, request.query
        )
        api = request.api.name if request.api else None
        return await self._connection.request(
            request.method, url, request.headers, request.body, api
        )
