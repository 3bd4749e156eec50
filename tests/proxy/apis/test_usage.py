import gzip
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_proxy.apis import OTHER_PATHS
from driftmap_proxy.apis.usage import MessagesUsageScanner, UsageScanner
from tests.support.wire import DONE, event

DECOY = '"model": "decoy", "usage": {"prompt_tokens": 1}\ndata: [DONE] "finish_reason": "stop"'
COUNTS = {"prompt_tokens": 1234, "prompt_tokens_details": {"cached_tokens": 9}}
CHAT = {"choices": [DECOY], "model": "bot-2026", "usage": COUNTS | {"completion_tokens": 56}}
RESPONSE = {
    "instructions": DECOY * 300,
    "model": "bot-2026",
    "usage": {"input_tokens": 1234, "output_tokens": 56},
}
REPLIES = [
    json.dumps(CHAT, indent=2).encode(),
    json.dumps(RESPONSE, separators=(",", ":")).encode(),
    event(DECOY) * 50 + b'data: %s\n\ndata: {"usage":null}\n\n' % json.dumps(CHAT).encode() + DONE,
]


@given(st.sampled_from(REPLIES), st.booleans(), st.sets(st.floats(0, 1), max_size=40))
def test_usage_is_found_however_the_reply_is_cut(reply, packed, cuts):
    data, usage = (
        gzip.compress(reply) if packed else reply,
        UsageScanner(b"gzip" if packed else b""),
    )
    for start, end in pairwise(sorted({0, 1, *cuts})):
        usage.feed(data[int(start * len(data)) : int(end * len(data))])
    assert usage.usage() == ("bot-2026", 1234, 56)


@pytest.mark.parametrize(
    ("encoding", "data"),
    [
        (b"", json.dumps({"choices": [DECOY]}).encode()),
        (b"gzip", b"not gzip at all"),
        (b"gzip", gzip.compress(b" " * 10**7 + REPLIES[0])),
    ],
    ids=["text", "corrupt", "huge"],
)
def test_nothing_is_made_up(encoding, data):
    usage = UsageScanner(encoding)
    usage.feed(data)
    assert usage.usage() == ("", None, None)
    assert not usage.saw(OTHER_PATHS.last_event)


CACHED = {"input_tokens": 34, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 200}
ORDER = {"type": "tool_use", "input": {"model": "Golf", "usage": {"input_tokens": 1}}}
MESSAGE = {"content": [ORDER], "model": "bot-2026", "usage": CACHED | {"output_tokens": 56}}


def messages_stream(first, last):
    start = {"content": [], "model": "bot-2026", "usage": first | {"output_tokens": 1}}
    events = [
        {"type": "message_start", "message": start},
        *[{"type": "content_block_delta", "delta": {"text": DECOY}}] * 50,
        {"type": "message_delta", "usage": last | {"output_tokens": 56}},
    ]
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()


MESSAGES = [
    json.dumps(MESSAGE, indent=2).encode(),
    json.dumps(MESSAGE | {"content": [{"text": DECOY * 100}]}).encode(),
    messages_stream(CACHED, {}),
    messages_stream({"input_tokens": 0}, CACHED),
]


@given(st.sampled_from(MESSAGES), st.sets(st.floats(0, 1), max_size=40))
def test_a_messages_usage_counts_cached_tokens_and_nothing_in_a_tool_call(reply, cuts):
    usage = MessagesUsageScanner()
    for start, end in pairwise(sorted({0, 1, *cuts})):
        usage.feed(reply[int(start * len(reply)) : int(end * len(reply))])
    assert usage.usage() == ("bot-2026", 1234, 56)
