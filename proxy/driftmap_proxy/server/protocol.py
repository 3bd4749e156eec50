"""uvicorn's HTTP/1.1 protocol, changed to ignore an offer to upgrade to HTTP/2."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_H2C_UPGRADE = b"\r\nUpgrade: h2c\r\n"
_HEAD_BYTES = 16 * 1024


class HttpProtocol(HttpToolsProtocol):
    """Removes `Upgrade: h2c`, which Java's client sends and makes the parser drop the body."""

    def data_received(self, data: bytes) -> None:
        if self.cycle is None or self.cycle.response_complete:
            at = data.find(_H2C_UPGRADE, 0, _HEAD_BYTES)
            if 0 <= at < data.find(b"\r\n\r\n") and data.startswith(b"POST "):
                data = data.replace(_H2C_UPGRADE, b"\r\n", 1)
        super().data_received(data)
