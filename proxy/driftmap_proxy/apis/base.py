"""The interface of a client API."""

import re
from functools import cached_property
from typing import Protocol

from driftmap_core.providers.apis import Api
from driftmap_policies.errors import ErrorFormat
from driftmap_policies.formats import RequestFormat
from driftmap_proxy.apis.usage import UsageScanner


class ReplyFormat(ErrorFormat, Protocol):
    """What the proxy needs to answer on any path: the error shape, usage and a stream's end."""

    last_event: re.Pattern[bytes]
    """Matches the bytes with which a stream says that it is complete."""
    usage_scanner: type[UsageScanner] = UsageScanner


class ClientApi(RequestFormat, ReplyFormat, Protocol):
    """A path whose requests name a route and get its policy."""

    name: Api
    stream_terminator: bytes = b""
    """Sent after the last event of a stream that the proxy writes."""

    @cached_property
    def is_chat(self) -> bool:
        """False for a path that counts or compacts the input, and does not answer it."""
        return self.path == self.name.path

    def encode_event(self, event_type: str | None, data: bytes) -> bytes:
        """One server-sent event of a stream that the proxy writes."""
        assert event_type, "every event of this API has a type"
        return b"event: %s\ndata: %s\n\n" % (event_type.encode(), data)
