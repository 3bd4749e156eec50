"""The request format of each client API: its path, where a policy goes, and its error shape.

The middleware uses these as they are. The proxy's APIs extend them with the handling of replies.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

from driftmap_policies.conversation import Inject, add_to_messages, add_to_response, add_to_system
from driftmap_policies.errors import BodyError, ErrorFormat

Fields = Mapping[str, Any]
"""The top-level fields of a request's JSON."""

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
    def validate(self, fields: Fields) -> None:
        """Raises `BodyError` if a policy cannot be added. Other fields are not checked."""

    @abstractmethod
    def inject_policy(self, fields: Fields, text: str, inject: Inject) -> dict[str, Any]:
        """The new values of the fields that change when a policy's text is added."""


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

    def validate(self, fields: Fields) -> None:
        _require_messages(fields)

    def inject_policy(self, fields: Fields, text: str, inject: Inject) -> dict[str, Any]:
        return {"messages": add_to_messages(fields["messages"], text, inject)}


class ResponsesFormat(OpenAIErrorFormat, RequestFormat):
    """OpenAI's Responses API."""

    def __init__(self, path: str = "responses") -> None:
        self.path = path

    def validate(self, fields: Fields) -> None:
        if not isinstance(fields.get("instructions"), str | list | None):
            raise BodyError("`instructions` must be a string.", "instructions")

    def inject_policy(self, fields: Fields, text: str, inject: Inject) -> dict[str, Any]:
        return add_to_response(fields, text, inject)


class MessagesFormat(RequestFormat):
    """Anthropic's Messages API."""

    def __init__(self, path: str = "messages") -> None:
        self.path = path

    @property
    def path_ending(self) -> str:
        return f"/v1/{self.path}"  # many applications have a `/messages` of their own

    def validate(self, fields: Fields) -> None:
        _require_messages(fields)
        if not isinstance(fields.get("system"), str | list | None):
            raise BodyError("`system` must be a string or a list of blocks.", "system")

    def inject_policy(self, fields: Fields, text: str, inject: Inject) -> dict[str, Any]:
        return add_to_system(fields, text, inject)

    def error_body(
        self, status: int, message: str, code: str | None = None, param: str | None = None
    ) -> bytes:
        default = "api_error" if status >= 500 else "invalid_request_error"
        error = {"type": _ANTHROPIC_ERROR_TYPES.get(status, default), "message": message}
        return json.dumps(
            {"type": "error", "error": error | ({"code": code} if code else {})}
        ).encode()


def _require_messages(fields: Fields) -> None:
    if not isinstance(fields.get("messages"), list) or not fields["messages"]:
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
