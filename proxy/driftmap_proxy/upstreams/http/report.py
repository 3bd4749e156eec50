"""What was sent to a bot and what came back, with secrets masked, for `driftmap check`."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from driftmap_proxy.upstreams.base import MIN_SECRET_LENGTH, UpstreamReply
from driftmap_proxy.upstreams.connection import Connection
from driftmap_proxy.upstreams.replies import header_text

MASK = "***"
MAX_SHOWN_BYTES = 64 * 1024
_SECRET_FIELD = re.compile(r"(?i)(key|token|secret|password|passwd|auth|authorization)$")


class ExchangeReport:
    """`variables` are the values of the environment variables that the config names."""

    def __init__(self, connection: Connection, sent: Any, variables: Iterable[str]) -> None:
        self._connection = connection
        self._secrets: set[str] = {*variables, *connection.secrets, *connection.query.values()}
        self._secrets.update(connection.headers.values())
        self._sent = self._without_secret_fields(sent)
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
            "url": self._masked(f"{connection.url}?{query}".removesuffix("?")),
            "headers": dict.fromkeys(connection.headers, MASK),
            "sent": self._masked(json.dumps(self._sent, ensure_ascii=False)),
            "status": self._status,
            "content_type": self._content_type,
            "received": self._masked(self._received.decode(errors="replace")),
        }

    def _without_secret_fields(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self._without_secret_fields(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._without_secret_fields(item, name) for item in value]
        if _SECRET_FIELD.search(name) or str(value) in self._secrets:
            self._secrets.add(str(value))
            return MASK
        return value

    def _masked(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= MIN_SECRET_LENGTH:
                for written in (secret, json.dumps(secret)[1:-1]):
                    text = text.replace(written, MASK)
        return text
