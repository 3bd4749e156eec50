"""`/healthz`, `/readyz` and `/metrics` on `worker.listen`."""

import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector


def serve(listener: socket.socket, gauges: Collector, ready: Callable[[], bool]) -> None:
    """Serves from a daemon thread until the process exits."""
    registry = CollectorRegistry()
    registry.register(gauges)

    def answer(path: str) -> tuple[int, bytes]:
        if path == "/metrics":
            return 200, generate_latest(registry)
        if path == "/readyz" and not ready():
            return 503, b"the database is unavailable\n"
        if path in ("/healthz", "/readyz"):
            return 200, b"ok\n"
        return 404, b"the worker serves /healthz, /readyz and /metrics\n"

    class Handler(BaseHTTPRequestHandler):
        timeout = 30  # seconds that a client may take over its request

        def do_GET(self) -> None:
            status, body = answer(self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Logs nothing: a line for each scrape would far outnumber the audits' lines."""

    server = ThreadingHTTPServer(listener.getsockname(), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    threading.Thread(target=server.serve_forever, daemon=True).start()
