"""OpenAI's Chat Completions API."""

import re

from driftmap_policies.formats import ChatFormat
from driftmap_proxy.apis.base import ClientApi, Translation
from driftmap_proxy.apis.openai import DONE_PATTERN, SHARED_FIELDS

_FIELDS = (
    "messages max_tokens max_completion_tokens n stop seed presence_penalty frequency_penalty "
    "logit_bias logprobs top_logprobs response_format functions function_call reasoning_effort "
    "thinking top_k modalities audio prediction verbosity web_search_options"
)


class ChatApi(ChatFormat, ClientApi):
    last_event = re.compile(DONE_PATTERN + rb'|"finish_reason": ?"', re.MULTILINE)
    translation = Translation("acompletion", SHARED_FIELDS.union(_FIELDS.split()))
    stream_terminator = b"data: [DONE]\n\n"

    def encode_event(self, event_type: str | None, data: bytes) -> bytes:
        return b"data: %s\n\n" % data
