"""OpenAI's Responses API."""

import re

from driftmap_policies.formats import ResponsesFormat
from driftmap_proxy.apis.base import ClientApi, Translation
from driftmap_proxy.apis.openai import DONE_PATTERN, SHARED_FIELDS

_FIELDS = (
    "input instructions max_output_tokens reasoning text include truncation previous_response_id "
    "store"
)


class ResponsesApi(ResponsesFormat, ClientApi):
    # `[DONE]` is not part of this API, but an upstream that sends it has finished.
    last_event = re.compile(
        DONE_PATTERN + rb'|"type": ?"response\.(?:completed|incomplete|failed)"', re.MULTILINE
    )
    translation = Translation("aresponses", SHARED_FIELDS.union(_FIELDS.split()))
    stream_terminator = b""

    def encode_event(self, event_type: str | None, data: bytes) -> bytes:
        assert event_type, "every event of this API has a type"
        return b"event: %s\ndata: %s\n\n" % (event_type.encode(), data)
