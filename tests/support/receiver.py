"""A loopback server that takes alerts, as a webhook, PagerDuty or a chat service would."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes
    status: int

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    def __init__(self, tls=None):
        self._tls = tls
        self.posts = []
        self.status = lambda post: 200
        self.answer = b"ok"

    def taken(self, path="/"):
        """The bodies that it answered with success."""
        return [p.json for p in self.posts if p.status < 300 and p.path.startswith(path)]

    def types(self):
        return [message["type"].removeprefix("alert.") for message in self.taken()]

    def __enter__(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                post = Post(self.path, dict(self.headers), body, 0)
                post.status = receiver.status(post)
                receiver.posts.append(post)
                self.send_response(post.status)
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", str(len(receiver.answer)))
                self.end_headers()
                self.wfile.write(receiver.answer)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
