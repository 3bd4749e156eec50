"""A probe's request and its reply in each API. The rest of the auditor knows only chat's form."""

from typing import Protocol

from driftmap_auditor.ask.apis import chat, messages, responses
from driftmap_auditor.ask.apis.fields import Json
from driftmap_auditor.model.probes import Reply
from driftmap_core.providers.apis import Api


class ProbeApi(Protocol):
    HEADERS: dict[str, str]

    def request(self, chat: Json) -> Json:
        """A chat request in this API. A field with no counterpart is sent as it is written."""

    def reply(self, payload: Json) -> Reply:
        """Raises `AttributeError`, `LookupError` or `TypeError` for JSON of another form."""


PROBE_APIS: dict[Api, ProbeApi] = {Api.CHAT: chat, Api.RESPONSES: responses, Api.MESSAGES: messages}
