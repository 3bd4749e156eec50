"""uvicorn's HTTP/1.1 protocol, with two shortcuts past ASGI that save a task and its wake-ups."""

import re
from collections.abc import Callable
from typing import cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from driftmap_policies.asgi import Scope

_SCOPE_KEY = "driftmap.connection"
_H2C_UPGRADE = re.compile(rb"\r\nupgrade:[ \t]*h2c[ \t]*(?=\r\n)", re.IGNORECASE)


class HttpProtocol(HttpToolsProtocol):
    on_disconnect: Callable[[], None] | None = None

    def on_message_begin(self) -> None:
        super().on_message_begin()
        cast(Scope, self.scope)[_SCOPE_KEY] = self

    def data_received(self, data: bytes) -> None:
        """Removes `Upgrade: h2c`, which Java's client sends and makes the parser drop the body."""
        if (self.cycle is None or self.cycle.response_complete) and data.startswith(b"POST "):
            offer = _H2C_UPGRADE.search(data, 0, data.find(b"\r\n\r\n") + 2)
            if offer:
                data = data[: offer.start()] + data[offer.end() :]
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self.on_disconnect:
            self.on_disconnect()

    def write_chunk(self, data: bytes) -> bool:
        """Sends part of a chunked response that has begun, unless the client is behind."""
        if self.flow.write_paused or self.transport.is_closing():
            return False
        self.transport.write(b"%x\r\n%s\r\n" % (len(data), data))
        return True


def client_connection(scope: Scope) -> HttpProtocol:
    """Takes it out of the scope, where it would be in a reference cycle."""
    connection: HttpProtocol = scope.pop(_SCOPE_KEY)
    return connection
