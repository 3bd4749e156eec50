"""Tool calls and content-filter stops, found in a reply's bytes."""

import json
import random

import pytest

from driftmap_proxy.apis.marks import MAX_BYTES
from driftmap_proxy.apis.usage import UsageScanner

CALL = {"function": {"arguments": '{"name": "Amina"}' + " " * 9000, "name": "refund"}}
ITEM = {"type": "function_call", "name": "refund", "arguments": "{}"}
USE = {"type": "tool_use", "name": "refund", "input": {"name": "Amina", "reason": "sensitive"}}
OFFERED = {"object": "response", "tools": [{"type": "function", "name": "offered"}]}
TEXT = {"choices": [{"delta": {"content": json.dumps(ITEM) * 9}, "finish_reason": None}]}


def marks_of(data, status=200, streamed=False):
    draw, at = random.Random(len(data)), 0
    scanner = UsageScanner()
    scanner.keep_marks(streamed=streamed)
    while at < len(data):
        size = draw.choice([1, 7, 300, 5000])
        scanner.feed(data[at : at + size])
        at += size
    whole = UsageScanner()
    whole.feed(data)
    found = [one.marks(status, streamed) for one in (scanner, whole)]
    in_chunks, at_once = [(one.tools, one.filtered) if one else ((), False) for one in found]
    assert in_chunks == at_once
    return in_chunks


def stream(*events):
    return b"".join(b"event: x\r\ndata: %s\r\n\r\n" % json.dumps(e).encode() for e in events)


@pytest.mark.parametrize(
    ("payload", "tools", "filtered"),
    [
        (
            {"choices": [{"message": {"name": "bot", "tool_calls": [CALL, CALL]}}]},
            ["refund"],
            False,
        ),
        ({"choices": [{"delta": {"tool_calls": [CALL]}}]}, ["refund"], False),
        ({"choices": [{"message": {"function_call": {"name": "old"}}}]}, ["old"], False),
        ({"choices": [{"delta": {"function_call": {"name": "I am Amina"}}}]}, ["(other)"], False),
        (OFFERED | {"output": [ITEM]}, ["refund"], False),
        ({"type": "response.output_item.added", "item": ITEM}, ["refund"], False),
        ({"content": [USE], "stop_reason": "tool_use"}, ["refund"], False),
        ({"type": "content_block_start", "content_block": USE}, ["refund"], False),
        ({"choices": [{"finish_reason": "content_filter"}]}, [], True),
        ({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, [], True),
        ({"type": "message_delta", "delta": {"stop_reason": "refusal"}}, [], True),
        ({"response": OFFERED | {"incomplete_details": {"reason": "content_filter"}}}, [], True),
        ({"choices": [{"finish_reason": "length"}]}, [], False),
        ({"choices": 3, "name": {"tool_calls": 4}, "output": [None, {"type": []}]}, [], False),
        (TEXT, [], False),
    ],
)
def test_each_api_plain_and_streamed(payload, tools, filtered):
    expected = tuple(tools), filtered
    assert marks_of(json.dumps(payload, indent=2).encode()) == expected
    after = [TEXT] * (1 if filtered else 30)
    assert marks_of(stream(*[TEXT] * 30, payload, *after), streamed=True) == expected


def test_a_long_last_event_is_read_whole():
    response = {"incomplete_details": {"reason": "content_filter"}, "instructions": "x" * 50_000}
    assert marks_of(stream(TEXT, {"response": response}), streamed=True) == ((), True)
    assert marks_of(json.dumps(response).encode()) == ((), True)


def test_a_filtered_prompt_counts_and_another_error_does_not():
    assert marks_of(b'{"error": {"code": "content_filter"}}', 400) == ((), True)
    assert marks_of(b'{"error": {"code": "rate_limit"}}', 429) == ((), False)
    assert marks_of(b"<html>\xff", 502) == ((), False)


def test_an_event_past_the_limit_is_skipped_and_later_ones_are_read():
    huge = {"item": ITEM | {"name": "huge", "arguments": "x" * 2 * MAX_BYTES}}
    assert marks_of(stream(huge, {"item": ITEM}), streamed=True) == (("refund",), False)
