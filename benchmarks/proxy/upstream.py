"""An upstream that answers at once. Run as a script, with its port."""

import asyncio
import json
import resource
import socket
import sys
import time

import httptools
import uvloop

EVENTS = 100
MAX_FILES = 30_000
LAST_WORD = b"farewell"
# By base path: the seconds between a stream's events, and one in how many of them is sent.
PACES = {b"/v1": (0.005, 1), b"/slow/v1": (2, 5)}

_HEAD = {"id": "chatcmpl-1", "created": 1_760_000_000, "model": "gpt-4o"}
_OK = b"HTTP/1.1 200 OK\r\nContent-Type: "


_TEXT = "word " * 60 + LAST_WORD.decode()
_MESSAGE = {"model": "claude", "id": "msg_1", "type": "message", "role": "assistant"}
_INPUT = {"input_tokens": 90, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}


def _json(fields: dict) -> bytes:
    body = json.dumps(fields).encode()
    return _OK + b"application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def _plain() -> bytes:
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": _TEXT},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 90, "completion_tokens": 61, "total_tokens": 151}
    return _json(_HEAD | {"object": "chat.completion", "choices": [choice], "usage": usage})


def _plain_message() -> bytes:
    content = {"content": [{"type": "text", "text": _TEXT}], "stop_reason": "end_turn"}
    return _json(_MESSAGE | content | {"usage": _INPUT | {"output_tokens": 61}})


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def _event(text: str, finish: str | None = None) -> bytes:
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
    fields = _HEAD | {"object": "chat.completion.chunk", "choices": [choice]}
    return _chunk(b"data: %s\n\n" % json.dumps(fields).encode())


def _named(kind: str, **fields: object) -> bytes:
    data = json.dumps({"type": kind, **fields})
    return _chunk(f"event: {kind}\ndata: {data}\n\n".encode())


def _delta(text: str) -> bytes:
    return _named("content_block_delta", index=0, delta={"type": "text_delta", "text": text})


_STREAM_HEAD = _OK + b"text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
# By path: the plain reply, and a stream's writes.
REPLIES = {
    b"/chat/completions": (
        _plain(),
        [
            _STREAM_HEAD + _event("word "),
            *[_event("word ")] * (EVENTS - 2),
            _event(LAST_WORD.decode(), "stop") + _chunk(b"data: [DONE]\n\n") + _chunk(b""),
        ],
    ),
    b"/messages": (
        _plain_message(),
        [
            _STREAM_HEAD
            + _named("message_start", message=_MESSAGE | {"content": [], "usage": _INPUT})
            + _named("content_block_start", index=0, content_block={"type": "text", "text": ""})
            + _delta("word "),
            *[_delta("word ")] * (EVENTS - 2),
            _delta(LAST_WORD.decode())
            + _named("content_block_stop", index=0)
            + _named(
                "message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": 99}
            )
            + _named("message_stop")
            + _chunk(b""),
        ],
    ),
}


class Connection(asyncio.Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport, self.parser = transport, httptools.HttpRequestParser(self)

    def data_received(self, data: bytes) -> None:
        self.parser.feed_data(data)

    def on_url(self, url: bytes) -> None:
        self.url, self.body = url, []

    def on_body(self, body: bytes) -> None:
        self.body.append(body)

    def on_message_complete(self) -> None:
        body = b"".join(self.body)
        base, version, path = self.url.partition(b"/v1")
        if path == b"/traces":  # it is the collector too
            self.transport.write(_OK + b"application/x-protobuf\r\nContent-Length: 0\r\n\r\n")
            return
        plain, stream = REPLIES[path]
        if b'"stream":true' in body or b'"stream": true' in body:
            gap, every = PACES[base + version]
            self.stream, self.began = [*stream[:-1:every], stream[-1]], time.monotonic()
            self.write_event(0, gap)
        else:
            self.transport.write(plain)

    def write_event(self, number: int, gap: float) -> None:
        if not self.transport.is_closing():
            self.transport.write(self.stream[number])
            if number + 1 < len(self.stream):
                # Timed from the start, so that late timers do not add up.
                wait = self.began + (number + 1) * gap - time.monotonic()
                asyncio.get_running_loop().call_later(wait, self.write_event, number + 1, gap)


def allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_FILES if hard == resource.RLIM_INFINITY else min(hard, MAX_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


async def serve(port: int) -> None:
    loop = asyncio.get_running_loop()
    listener = socket.create_server(("127.0.0.1", port), backlog=4096)
    for _ in range(64):  # each copy accepts one connection in a turn of the loop
        await loop.create_server(Connection, sock=listener.dup(), backlog=4096)
    await asyncio.Future()


if __name__ == "__main__":
    allow_many_sockets()
    uvloop.run(serve(int(sys.argv[1])))
