"""OpenAI's Chat Completions API."""

import re

from driftmap_core.providers.apis import Api
from driftmap_policies.formats import ChatFormat
from driftmap_proxy.apis.base import ClientApi

DONE_PATTERN = rb"^data: ?\[DONE\]"


class ChatApi(ChatFormat, ClientApi):
    name = Api.CHAT
    last_event = re.compile(DONE_PATTERN + rb'|"finish_reason": ?"', re.MULTILINE)
    stream_terminator = b"data: [DONE]\n\n"

    def encode_event(self, event_type: str | None, data: bytes) -> bytes:
        return b"data: %s\n\n" % data
