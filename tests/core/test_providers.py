import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_core.providers.apis import Api
from driftmap_core.providers.events import EventParser
from driftmap_core.providers.outcomes import cases, classify
from driftmap_core.providers.streams import IncompleteStreamError, parse_reply
from tests.support.failures import CASES

SSE = "text/event-stream; charset=utf-8"
JSON = st.recursive(
    st.none()
    | st.integers()
    | st.sampled_from(["error", "response", "message_stop", "response.completed", "４２９"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                [
                    "error",
                    "choices",
                    "code",
                    "type",
                    "response",
                    "message",
                    "delta",
                    "loc",
                    "finish_reason",
                ]
            ),
            inner,
            max_size=3,
        )
    ),
    max_leaves=8,
)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_example_falls_under_its_case(case):
    assert classify(case.status, case.headers, case.body).case.name == case.name


def test_every_case_has_an_example():
    assert {case.name for case in cases()} == {case.name for case in CASES}


@given(st.sampled_from([200, 400]), st.sampled_from(list(Api)), JSON)
def test_any_json_gets_an_outcome(status, api, payload):
    assert classify(status, {}, payload).failed or status == 200
    try:
        joined = parse_reply(api, SSE, f"data: {json.dumps(payload)}\n\ndata: [DONE]\n\n".encode())
    except IncompleteStreamError:
        assert api is not Api.CHAT
    else:
        assert joined is None or isinstance(joined, dict)


@given(st.sets(st.integers(1, 80)))
def test_events_are_the_same_however_the_bytes_are_cut(cuts):
    body = "\ufeff: hi\r\n\r\nevent: a\r\ndata: é\u2028\r\ndata:  b\r\n\r\nid: 1\ndata:7".encode()
    parser, edges = EventParser(), sorted({0, len(body), *(c for c in cuts if c < len(body))})
    pieces = [*(body[start:end] for start, end in pairwise(edges)), b""]
    events = [event for piece in pieces for event in parser.feed(piece)]
    assert events == [("a", "é\u2028\n b"), ("", "7")]


def test_parallel_tool_calls_are_joined_with_or_without_an_index():
    parts = [
        {"index": 0, "id": "a", "function": {"name": "f", "arguments": "{"}},
        {"index": 0, "function": {"arguments": "}"}},
        {"index": 0, "id": "b", "function": {"name": "g", "arguments": "[]"}},
    ]
    chunks = [json.dumps({"choices": [{"delta": {"tool_calls": [part]}}]}) for part in parts]
    body = "".join(f"data: {data}\n\n" for data in [*chunks, "[DONE]"]).encode()
    calls = parse_reply(Api.CHAT, SSE, body)["choices"][0]["message"]["tool_calls"]
    assert [(call["id"], *call["function"].values()) for call in calls] == [
        ("a", "f", "{}"),
        ("b", "g", "[]"),
    ]
