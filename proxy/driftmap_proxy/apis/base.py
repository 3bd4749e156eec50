"""The interface of a client API."""

import re
from abc import abstractmethod
from dataclasses import dataclass
from typing import Protocol

from driftmap_policies.errors import ErrorFormat
from driftmap_policies.formats import RequestFormat


class ReplyFormat(ErrorFormat, Protocol):
    """What the proxy needs to answer on any path: the error shape and the end of a stream."""

    last_event: re.Pattern[bytes]
    """Matches the bytes with which a stream says that it is complete."""


@dataclass(frozen=True, slots=True)
class Translation:
    """How litellm is called for a request in one API."""

    function: str
    """The name of litellm's coroutine function."""
    fields: frozenset[str]
    """The only fields passed on, since litellm takes `api_base` and `api_key` as arguments too."""


class ClientApi(RequestFormat, ReplyFormat, Protocol):
    """An API that generates text, so that its requests get a policy."""

    translation: Translation
    stream_terminator: bytes
    """Sent after the last event of a stream that the proxy writes. It may be empty."""

    @abstractmethod
    def encode_event(self, event_type: str | None, data: bytes) -> bytes:
        """One server-sent event of a stream that the proxy writes."""
