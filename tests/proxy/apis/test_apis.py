import pytest

from driftmap_policies.formats import FORMATS
from driftmap_proxy.apis import APIS, OTHER_PATHS

CHAT, RESPONSES = APIS["chat/completions"], APIS["responses"]


@pytest.mark.parametrize(
    ("event", "ends"),
    [
        (b"data: [DONE]\n\n", [CHAT, RESPONSES, OTHER_PATHS]),
        (b'data: {"choices":[{"finish_reason":"stop"}]}\n\n', [CHAT, OTHER_PATHS]),
        (b'data: {"choices":[{"finish_reason":null}]}\n\n', []),
        (b'data: {"type":"response.completed"}\n\n', [RESPONSES, OTHER_PATHS]),
        (b'data: {"type": "response.incomplete"}\n\n', [RESPONSES, OTHER_PATHS]),
        (b'data: {"type":"response.failed"}\n\n', [RESPONSES, OTHER_PATHS]),
        (b'data: {"type":"response.output_text.delta","delta":"data: [DONE]"}\n\n', []),
    ],
)
def test_each_api_knows_the_end_of_its_streams(event, ends):
    stream = b"data: {}\n\n" + event
    assert [api for api in (CHAT, RESPONSES, OTHER_PATHS) if api.last_event.search(stream)] == ends


def test_each_api_writes_its_own_events():
    assert (
        CHAT.encode_event(None, b"{}") + CHAT.stream_terminator == b"data: {}\n\ndata: [DONE]\n\n"
    )
    written = RESPONSES.encode_event("response.completed", b"{}") + RESPONSES.stream_terminator
    assert written == b"event: response.completed\ndata: {}\n\n"


def test_the_middleware_knows_every_api_of_the_proxy():
    assert {known.path for known in FORMATS} == set(APIS)
