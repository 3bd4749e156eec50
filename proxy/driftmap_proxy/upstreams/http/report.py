"""What was sent to a bot and what came back, with secrets masked, for `driftmap check`."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from driftmap_proxy.upstreams.base import UpstreamReply
from driftmap_proxy.upstreams.connection import Connection
from driftmap_proxy.upstreams.http.masking import MASK, Masker
from driftmap_proxy.upstreams.replies import header_text

MAX_SHOWN_BYTES = 64 * 1024


class ExchangeReport:
    """`variables` are the values of the environment variables that the config names."""

    def __init__(self, connection: Connection, sent: Any, variables: Iterable[str]) -> None:
        self._connection = connection
        configured = [*connection.secrets, *connection.headers.values(), *connection.query.values()]
        self._masker = Masker([*variables, *configured])
        self._sent = self._masker.body(sent)
        self._status: int | None = None
        self._content_type = ""
        self._received = b""

    def recording(self, reply: UpstreamReply) -> UpstreamReply:
        self._status, self._content_type = reply.status, header_text(reply).get("content-type", "")

        async def read() -> bytes:
            chunk = await reply.read()
            self._received = (self._received + chunk)[:MAX_SHOWN_BYTES]
            return chunk

        return replace(reply, read=read)

    def as_json(self) -> dict[str, Any]:
        connection = self._connection
        query = "&".join(f"{name}={MASK}" for name in connection.query)
        return {
            "url": self._masker.text(f"{connection.url}?{query}".removesuffix("?")),
            "headers": dict.fromkeys(connection.headers, MASK),
            "sent": self._masker.text(json.dumps(self._sent, ensure_ascii=False)),
            "status": self._status,
            "content_type": self._content_type,
            "received": self._masker.text(self._received.decode(errors="replace")),
        }
