"""The client: a fixed number of connections, each sending its next request after the last reply."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import httptools

from benchmarks.proxy.upstream import LAST_WORD

REPLY_SECONDS = 90


def request(
    headers: dict[str, str],
    *,
    turns: int = 1,
    stream: bool = False,
    model: str,
    messages_api: bool = False,
) -> bytes:
    """A conversation of about a kilobyte for each turn after the first."""
    text = "Tell me how people here greet a guest, and what a guest should bring. "
    earlier = [
        {"role": ("user", "assistant")[turn % 2], "content": text * 14} for turn in range(turns - 1)
    ]
    system = {"role": "system", "content": "You are a helpful assistant."}
    fields = {"model": model, "messages": [system, *earlier, {"role": "user", "content": text}]}
    if messages_api:
        fields |= {
            "system": system["content"],
            "messages": fields["messages"][1:],
            "max_tokens": 99,
        }
    path = "messages" if messages_api else "chat/completions"
    body = json.dumps(fields | ({"stream": True} if stream else {})).encode()
    return post(path, headers, body)


def post(path: str, headers: dict[str, str], body: bytes) -> bytes:
    sent = {"Host": "127.0.0.1", "Content-Type": "application/json", "Content-Length": len(body)}
    lines = "".join(f"{name}: {value}\r\n" for name, value in (sent | headers).items())
    return f"POST /v1/{path} HTTP/1.1\r\n{lines}\r\n".encode() + body


@dataclass
class Tally:
    """Seconds for each whole reply; any other outcome is an error."""

    totals: list[float] = field(default_factory=list)
    first_bytes: list[float] = field(default_factory=list)
    ends: list[float] = field(default_factory=list)  # by `time.perf_counter`
    errors: int = 0
    open: int = 0  # replies that have begun and not ended
    most_open: int = 0


class _Connection(asyncio.Protocol):
    def __init__(self, tally: Tally) -> None:
        self.tally, self.parser = tally, httptools.HttpResponseParser(self)
        self.done: asyncio.Future[bool] | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def ask(self, data: bytes) -> asyncio.Future[bool]:
        self.done, self.body = asyncio.get_running_loop().create_future(), []
        self.started = time.perf_counter()
        self.transport.write(data)
        return self.done

    def data_received(self, data: bytes) -> None:
        self.parser.feed_data(data)

    def on_body(self, body: bytes) -> None:
        if not self.body:
            self.first_byte = time.perf_counter() - self.started
            self.tally.open += 1
            self.tally.most_open = max(self.tally.most_open, self.tally.open)
        self.body.append(body)

    def on_message_complete(self) -> None:
        whole = self.parser.get_status_code() == 200 and LAST_WORD in b"".join(self.body)
        if whole:
            self.tally.totals.append(time.perf_counter() - self.started)
            self.tally.ends.append(time.perf_counter())
            self.tally.first_bytes.append(self.first_byte)
        self.finish(whole)

    def connection_lost(self, _: Exception | None) -> None:
        self.finish(False)

    def finish(self, whole: bool) -> None:
        if self.done and not self.done.done():
            self.tally.open -= bool(self.body)
            self.done.set_result(whole)


async def drive(
    port: int,
    data: bytes,
    connections: int,
    requests: int,
    seconds: float,
    *,
    gap: float = 0,
    stop: Callable[[], bool] = lambda: False,
) -> Tally:
    """Ends at the first of `requests`, `seconds` and `stop`. An error ends its connection.

    `gap` is the seconds between a reply and the next request.
    """
    tally, turns, deadline = Tally(), iter(range(requests)), time.monotonic() + seconds
    loop = asyncio.get_running_loop()

    async def client() -> None:
        transport, connection = await loop.create_connection(
            lambda: _Connection(tally), "127.0.0.1", port
        )
        watchdog = loop.call_later(seconds + REPLY_SECONDS, transport.abort)
        for _ in turns:
            if transport.is_closing() or not await connection.ask(data):
                tally.errors += 1
                break
            if time.monotonic() > deadline or stop():
                break
            if gap:
                await asyncio.sleep(gap)
        watchdog.cancel()
        transport.close()

    await asyncio.gather(*(client() for _ in range(connections)))
    return tally
