"""An upstream that writes exactly the bytes a test tells it to, on a real loopback socket."""

import http.client
import json
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass

COMPLETION = {
    "id": "c1",
    "object": "chat.completion",
    "created": 1,
    "model": "bot-2026",
    "choices": [
        {"index": 0, "message": {"role": "assistant", "content": "Hello"}, "finish_reason": "stop"}
    ],
    "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
}
DONE = b"data: [DONE]\n\n"


def event(text, finish=None):
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
    chunk = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "bot-2026"}
    return b"data: %s\n\n" % json.dumps(chunk | {"choices": [choice]}, ensure_ascii=False).encode()


@dataclass
class Visit:
    """One request, and the means to answer it."""

    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes
    connection: socket.socket

    @property
    def json(self):
        return json.loads(self.body)

    def head(self, status, headers):
        pairs = headers.items() if isinstance(headers, dict) else headers
        lines = "".join(f"{name}: {value}\r\n" for name, value in pairs)
        self.connection.sendall(f"HTTP/1.1 {status} X\r\n{lines}\r\n".encode())

    def answer(self, body=COMPLETION, status=200, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        pairs = headers.items() if isinstance(headers, dict) else headers
        framing = [("Content-Type", "application/json"), ("Content-Length", len(body))]
        self.head(status, [*framing, *pairs])
        self.connection.sendall(body)

    def begin(self, content_type="text/event-stream", **headers):
        self.head(200, {"Content-Type": content_type, "Transfer-Encoding": "chunked", **headers})

    def write(self, *pieces):
        for piece in filter(None, pieces):
            self.connection.sendall(b"%x\r\n%s\r\n" % (len(piece), piece))

    def end(self):
        self.connection.sendall(b"0\r\n\r\n")

    def stream(self, *pieces, **options):
        self.begin(**options)
        self.write(*pieces)
        self.end()

    def die(self):
        self.connection.shutdown(socket.SHUT_RDWR)


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            while line := self.rfile.readline():
                method, target, _ = line.decode().split()
                headers = http.client.parse_headers(self.rfile)
                body = self.rfile.read(int(headers.get("Content-Length", 0)))
                visit = Visit(method, target, headers, body, self.connection)
                self.server.visits.append(visit)
                self.server.script(visit)


class Wire(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.visits = []
        self.script = self.usual

    @staticmethod
    def usual(visit):
        if visit.body.startswith(b"{") and b'"stream"' in visit.body and visit.json["stream"]:
            visit.stream(event("Hel"), event("lo", "stop"), DONE)
        else:
            visit.answer()

    @property
    def last(self):
        return self.visits[-1]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
