"""The request format of each client API: its path, where a policy goes, and its error shape.

The middleware uses these as they are. The proxy's APIs extend them with the handling of replies.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

from driftmap_policies.conversation import Inject, add_to_messages, add_to_response
from driftmap_policies.errors import BodyError, ErrorCode, ErrorFormat

Fields = Mapping[str, Any]
"""The top-level fields of a request's JSON."""

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class RequestFormat(ErrorFormat, Protocol):
    path: str
    """Below the base URL, with no leading slash."""

    @abstractmethod
    def validate(self, fields: Fields) -> None:
        """Raises `BodyError` if a policy cannot be added. Other fields are not checked."""

    @abstractmethod
    def inject_policy(self, fields: Fields, text: str, inject: Inject) -> dict[str, Any]:
        """The new values of the fields that change when a policy's text is added."""


class OpenAIErrorFormat:
    def error_body(
        self, status: int, message: str, code: ErrorCode | None = None, param: str | None = None
    ) -> bytes:
        default = "server_error" if status >= 500 else "invalid_request_error"
        kind = _ERROR_TYPES.get(status, default)
        error = {"message": message, "type": kind, "param": param, "code": code}
        return json.dumps({"error": error}).encode()


class ChatFormat(OpenAIErrorFormat, RequestFormat):
    """OpenAI's Chat Completions API."""

    path = "chat/completions"

    def validate(self, fields: Fields) -> None:
        if not isinstance(fields.get("messages"), list) or not fields["messages"]:
            raise BodyError("`messages` is required, as a list of at least one.", "messages")

    def inject_policy(self, fields: Fields, text: str, inject: Inject) -> dict[str, Any]:
        return {"messages": add_to_messages(fields["messages"], text, inject)}


class ResponsesFormat(OpenAIErrorFormat, RequestFormat):
    """OpenAI's Responses API."""

    path = "responses"

    def validate(self, fields: Fields) -> None:
        if not isinstance(fields.get("instructions"), str | list | None):
            raise BodyError("`instructions` must be a string.", "instructions")

    def inject_policy(self, fields: Fields, text: str, inject: Inject) -> dict[str, Any]:
        return add_to_response(fields, text, inject)


CHAT_FORMAT = ChatFormat()
RESPONSES_FORMAT = ResponsesFormat()
FORMATS: tuple[RequestFormat, ...] = (CHAT_FORMAT, RESPONSES_FORMAT)
