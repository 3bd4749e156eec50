"""The request format of each client API: its path, where a policy goes, and its error shape.

The middleware uses these as they are. The proxy's APIs extend them with the handling of replies.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

from driftmap_policies.body import Body
from driftmap_policies.conversation import Inject
from driftmap_policies.errors import BodyError, ErrorFormat
from driftmap_policies.injection import (
    inject_into_messages,
    inject_into_response,
    inject_into_system,
)
from driftmap_policies.scanner import ARRAY, NULL, STRING

Fields = Mapping[str, Any]
"""The top-level fields of a request's JSON."""

_TEXT_KINDS = (STRING, ARRAY, NULL, None)
_OPENAI_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    429: "rate_limit_error",
}
# https://docs.claude.com/en/api/errors
_ANTHROPIC_ERROR_TYPES = _OPENAI_ERROR_TYPES | {
    402: "billing_error",
    404: "not_found_error",
    413: "request_too_large",
    503: "overloaded_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class RequestFormat(ErrorFormat, Protocol):
    path: str
    """Below the base URL, with no leading slash."""

    @property
    def path_ending(self) -> str:
        """How the path ends in an application that the middleware wraps."""
        return f"/{self.path}"

    @abstractmethod
    async def validate(self, body: Body) -> None:
        """Raises `BodyError` if a policy cannot be added. Other fields are not checked."""

    @abstractmethod
    async def inject_policy(self, body: Body, text: str, inject: Inject) -> None:
        """Adds a policy's text to a body that is valid, unless it has the text."""


class OpenAIErrorFormat:
    def error_body(
        self, status: int, message: str, code: str | None = None, param: str | None = None
    ) -> bytes:
        default = "server_error" if status >= 500 else "invalid_request_error"
        kind = _OPENAI_ERROR_TYPES.get(status, default)
        error = {"message": message, "type": kind, "param": param, "code": code}
        return json.dumps({"error": error}).encode()


class ChatFormat(OpenAIErrorFormat, RequestFormat):
    """OpenAI's Chat Completions API."""

    path = "chat/completions"

    async def validate(self, body: Body) -> None:
        await _require_messages(body)

    async def inject_policy(self, body: Body, text: str, inject: Inject) -> None:
        await inject_into_messages(body, body.root.fields["messages"], text, inject)


class ResponsesFormat(OpenAIErrorFormat, RequestFormat):
    """OpenAI's Responses API."""

    def __init__(self, path: str = "responses") -> None:
        self.path = path

    async def validate(self, body: Body) -> None:
        if body.kind("instructions") not in _TEXT_KINDS:
            raise BodyError("`instructions` must be a string.", "instructions")

    async def inject_policy(self, body: Body, text: str, inject: Inject) -> None:
        await inject_into_response(body, text, inject)


class MessagesFormat(RequestFormat):
    """Anthropic's Messages API."""

    def __init__(self, path: str = "messages") -> None:
        self.path = path

    @property
    def path_ending(self) -> str:
        return f"/v1/{self.path}"  # many applications have a `/messages` of their own

    async def validate(self, body: Body) -> None:
        await _require_messages(body)
        if body.kind("system") not in _TEXT_KINDS:
            raise BodyError("`system` must be a string or a list of blocks.", "system")

    async def inject_policy(self, body: Body, text: str, inject: Inject) -> None:
        await inject_into_system(body, text, inject)

    def error_body(
        self, status: int, message: str, code: str | None = None, param: str | None = None
    ) -> bytes:
        default = "api_error" if status >= 500 else "invalid_request_error"
        error = {"type": _ANTHROPIC_ERROR_TYPES.get(status, default), "message": message}
        return json.dumps(
            {"type": "error", "error": error | ({"code": code} if code else {})}
        ).encode()


async def _require_messages(body: Body) -> None:
    messages = body.root.fields.get("messages")
    if not messages or messages.kind != ARRAY or await body.scanner.is_empty(messages):
        raise BodyError("`messages` is required, as a list of at least one.", "messages")


CHAT_FORMAT = ChatFormat()
FORMATS: tuple[RequestFormat, ...] = (
    CHAT_FORMAT,
    ResponsesFormat(),
    ResponsesFormat("responses/compact"),
    ResponsesFormat("responses/input_tokens"),
    MessagesFormat(),
    MessagesFormat("messages/count_tokens"),
)
