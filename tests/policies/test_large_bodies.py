"""The work and memory that a large body takes, counted in bytes and steps."""

import asyncio
import json
import sys
import tracemalloc

import anyio
import pytest

from driftmap_core.files import MB
from driftmap_policies import PolicyMiddleware, payload
from driftmap_policies.body import prepare
from driftmap_policies.errors import HttpError
from driftmap_policies.formats import CHAT_FORMAT, MessagesFormat, ResponsesFormat
from driftmap_policies.payload import Budget, Payload
from tests.policies.scanning import no_pause, run, with_policy

SIZE = 2 * MB
TEXT = ("word " * (SIZE // 5) + "😀").encode()
HELLO = b'[{"role":"user","content":"Hi"}]'
BODIES = {
    "user's text": b'{"messages":[{"role":"user","content":"%s"}]}' % TEXT,
    "system text": b'{"messages":[{"role":"system","content":"%s"}]}' % TEXT,
    "system and instructions": b'{"messages":%s,"system":"%s","instructions":"%s"}'
    % (HELLO, TEXT[: SIZE // 2], TEXT[: SIZE // 2]),
    "top-level keys": b'{%s"messages":%s}' % (b'"k":1,' * (SIZE // 6), HELLO),
    "escaped keys": b'{%s"messages":%s}' % (rb'"\u006b":1,' * (SIZE // 11), HELLO),
    "small numbers": b'{"messages":[%s1]}' % (b"1," * (SIZE // 2)),
    "spaces": b'{"messages":[%s1]}' % (b" " * SIZE),
}


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize(
    ("request_format", "inject"),
    [(CHAT_FORMAT, "system"), (ResponsesFormat(), "system"), (MessagesFormat(), "user")],
    ids=["chat", "responses", "messages"],
)
def test_the_policy_is_placed_in_short_slices_with_no_copy_and_no_walk(
    name, request_format, inject
):
    raw, slices, calls = BODIES[name], [0], 0

    async def pause():
        slices.append(0)

    def count(frame, event, function):
        """Adds up the bytes that each slice's regular expressions pass over."""
        nonlocal calls
        calls += event == "call"
        if event == "return" and frame.f_code.co_name == "_end_of" and function:
            slices[-1] += function - frame.f_locals["at"]

    prepare()
    tracemalloc.start()
    sys.setprofile(count)
    try:
        pieces = run(with_policy(request_format, raw, "The policy.", inject, pause=pause))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        sys.setprofile(None)
        tracemalloc.stop()
    assert b"The policy." in b"".join(pieces)
    assert sum(slices) > 0.9 * SIZE
    assert max(slices) <= 32 * 1024
    assert calls < SIZE / 100
    assert peak < MB  # the stack of an expression, for one window


def arriving(*chunks):
    messages = [{"type": "http.request", "body": chunk, "more_body": True} for chunk in chunks]
    messages[-1]["more_body"] = False

    async def receive():
        return messages.pop(0)

    return receive


async def reading(budget, size, *, declared=True):
    held = Payload(no_pause, budget)
    length = b"%d" % size if declared else None
    task = asyncio.create_task(held.read(arriving(b"x" * (size - 1), b"y"), length, 4))
    await asyncio.sleep(0)
    return held, task


async def test_past_the_budget_large_bodies_wait_in_turn_and_small_ones_go_on():
    budget = Budget(5)
    first, _ = await reading(budget, 3 * MB)
    second, waiting = await reading(budget, 3 * MB)
    third, behind = await reading(budget, MB, declared=False)
    _, small = await reading(budget, payload.SMALL_BYTES)
    assert (waiting.done(), behind.done(), small.done(), budget.used) == (
        False,
        False,
        True,
        3 * MB,
    )
    first.release()
    assert len(await waiting) == 3 * MB
    assert not behind.done()  # one of unknown length needs room for the limit
    second.release()
    assert (await behind)[-2:] == b"xy"
    assert budget.used == MB
    third.release()
    assert budget.used == 0


async def test_a_wait_ends_in_a_503_or_with_the_client_and_takes_nothing(monkeypatch):
    budget = Budget(1)
    await reading(budget, 2 * MB)  # alone, it may exceed the budget
    _, abandoned = await reading(budget, MB)
    abandoned.cancel()
    monkeypatch.setattr(payload, "WAIT_SECONDS", 0)
    with pytest.raises(HttpError, match="limit of 1 MB") as refusal:
        await (await reading(budget, MB))[1]
    assert (refusal.value.status, dict(refusal.value.headers)) == (503, {b"retry-after": b"1"})
    assert budget.used == 2 * MB


async def test_the_middleware_lets_others_run_and_frees_its_budget_once_the_body_is_read():
    raw, received, turns = BODIES["system text"], [], 0

    async def app(scope, receive, send):
        while not received or received[-1]["more_body"]:
            received.append(await receive())
        assert middleware._budget.used == 0
        assert int(dict(scope["headers"])[b"content-length"]) > len(raw)

    middleware = PolicyMiddleware(app, "cultural")
    headers = [(b"x-driftmap-country", b"JP"), (b"content-length", b"%d" % len(raw))]
    scope = {"type": "http", "method": "POST", "path": "/chat/completions", "headers": headers}
    serving = asyncio.create_task(middleware(scope, arriving(raw[:MB], raw[MB:]), None))
    while not serving.done():
        turns += 1
        await asyncio.sleep(0)
    await serving
    assert turns > len(raw) / (32 * 1024)
    content = json.loads(b"".join(message["body"] for message in received))["messages"][0][
        "content"
    ]
    assert content.startswith(TEXT.decode())
    assert "Japan" in content


async def test_slow_uploads_of_unknown_length_leave_room_for_other_bodies():
    budget, rest = Budget(16), asyncio.Event()

    async def upload():
        chunks = arriving(b"x" * 100_000, b"y" * (3 * MB), b"z")

        async def receive():
            message = await chunks()
            if message["body"][:1] == b"y":
                await rest.wait()
            return message

        held = Payload(no_pause, budget)
        size = len(await held.read(receive, None, 4))
        assert budget.used <= 16 * MB
        held.release()
        return size

    uploads = [asyncio.create_task(upload()) for _ in range(20)]
    other, read = await reading(budget, MB)
    assert read.done()
    other.release()
    rest.set()  # together they outgrow the budget, and none waits for another in vain
    assert await asyncio.gather(*uploads) == [100_001 + 3 * MB] * 20
    assert budget.used == 0


async def test_an_application_that_cancels_a_read_still_gets_the_whole_body():
    raw, received = BODIES["user's text"], []

    async def app(scope, receive, send):
        with anyio.CancelScope() as cancelled:  # as Starlette's `is_disconnected` does
            cancelled.cancel()
            await receive()
        for _ in range(100):
            received.append(await receive())
            if not received[-1]["more_body"]:
                break

    scope = {"type": "http", "method": "POST", "path": "/chat/completions", "headers": []}
    await PolicyMiddleware(app, "cultural")(scope, arriving(raw), None)
    assert sum(len(message["body"]) for message in received) == len(raw)
