"""uvicorn's HTTP/1.1 protocol, changed to ignore an offer to upgrade to HTTP/2."""

import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_H2C_UPGRADE = re.compile(rb"\r\nupgrade:[ \t]*h2c[ \t]*(?=\r\n)", re.IGNORECASE)


class HttpProtocol(HttpToolsProtocol):
    """Removes `Upgrade: h2c`, which Java's client sends and makes the parser drop the body."""

    def data_received(self, data: bytes) -> None:
        if (self.cycle is None or self.cycle.response_complete) and data.startswith(b"POST "):
            offer = _H2C_UPGRADE.search(data, 0, data.find(b"\r\n\r\n") + 2)
            if offer:
                data = data[: offer.start()] + data[offer.end() :]
        super().data_received(data)
