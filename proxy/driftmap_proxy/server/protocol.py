"""uvicorn's HTTP/1.1, with one mend."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_OFFER = b"\r\nUpgrade: h2c\r\n"
_HEAD_BYTES = 16 * 1024


class Protocol(HttpToolsProtocol):
    """Java's client offers HTTP/2 with each request, and the parser then throws the body away."""

    def data_received(self, data: bytes) -> None:
        if self.cycle is None or self.cycle.response_complete:
            at = data.find(_OFFER, 0, _HEAD_BYTES)
            if 0 <= at < data.find(b"\r\n\r\n") and data.startswith(b"POST "):
                data = data.replace(_OFFER, b"\r\n", 1)
        super().data_received(data)
