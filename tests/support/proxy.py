"""The real `driftmap serve`, and a plain HTTP client for it."""

import http.client
import json
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import running

HELLO = [{"role": "user", "content": "Hi"}]
CHAT = "/v1/chat/completions"


@dataclass
class Served:
    process: subprocess.Popen
    url: str
    folder: Path
    key: str | None

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    def begin(self, body=None, headers=(), path=CHAT, method="POST"):
        """Send a request, and return its connection. A header set to None is left out."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        usual = {"Authorization": self.key and f"Bearer {self.key}"}
        sent = {name: value for name, value in (usual | dict(headers)).items() if value is not None}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, sent)
        return connection

    def send(self, *arguments, **options):
        """The whole response, with its bytes as `body` and, if it is ours, its `error`."""
        with closing(self.begin(*arguments, **options)) as connection:
            response = connection.getresponse()
            response.body = response.read()
        if response.getheader("X-Driftmap-Error"):
            response.error = json.loads(response.body)["error"]
        return response

    def chat(self, model="bot", headers=(), **fields):
        return self.send({"model": model, "messages": HELLO, **fields}, headers)

    def begin_chat(self, model="bot", headers=(), **fields):
        return self.begin({"model": model, "messages": HELLO, **fields}, headers)

    def get(self, path, headers=()):
        return self.send(None, headers, path, "GET")

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics").body.decode())
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"driftmap_{name}" and labels.items() <= sample.labels.items()
        )

    def log(self):
        return [json.loads(line) for line in (self.folder / "log").read_text().splitlines()]

    def rows(self, where="1"):
        """The traffic log; empty until its table exists."""
        with closing(sqlite3.connect(self.folder / "driftmap.db", timeout=60)) as database:
            database.row_factory = sqlite3.Row
            if not database.execute("PRAGMA table_info(traffic_requests)").fetchall():
                return []
            return [*map(dict, database.execute(f"SELECT * FROM traffic_requests WHERE {where}"))]


@contextmanager
def serving(folder, config, *arguments, key=None, env=None):
    (folder / "driftmap.yaml").write_text(config)
    command = ("serve", "--child", "--listen", "127.0.0.1:0", *arguments)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        (folder / "log").open("w") as log,
        running(*command, cwd=folder, env=env, stderr=log, **pipes) as process,
    ):
        url = process.stdout.readline().strip()
        assert url, (folder / "log").read_text()
        yield Served(process, url, folder, key)


@contextmanager
def refusing_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
