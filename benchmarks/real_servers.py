"""Relays to and audits servers that we did not write. Exits 1 if any step fails.

    python -m benchmarks.real_servers MODEL.gguf

It needs `llama-server` and `ollama` on PATH, and starts both on loopback. The model's answers do
not matter, so the smallest will do.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.clients import CLIENTS
from tests.support.processes import driftmap
from tests.support.proxy import serving

MAX_TOKENS = 4
START_SECONDS = 120
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
LIMITS = {"chat": "max_tokens", "responses": "max_output_tokens", "messages": "max_tokens"}
OLLAMA = {
    "body": {
        "model": "{model}",
        "messages": "{messages}",
        "options": {"num_predict": "{max_tokens}", "num_thread": 1, "num_ctx": 1024},
    },
    "reply": "message.content",
    "done": "done",
    "model": "model",
    "finish_reason": "done_reason",
}


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(command: list[str], health: str, env: dict[str, str]) -> Iterator[None]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | env, **quiet) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), urllib.request.urlopen(health, timeout=5):
                    break
                time.sleep(0.3)
            else:
                sys.exit(f"{command[0]} did not start")
            yield
        finally:
            process.terminate()


@contextmanager
def llama_cpp(model: Path, folder: Path) -> Iterator[dict[str, dict]]:
    port = _free_port()
    options = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size 1024 --no-mmap"
    url = f"http://127.0.0.1:{port}"
    with _running(["llama-server", "--model", str(model), *options.split()], f"{url}/health", {}):
        yield {f"llama.cpp {api}": {"url": f"{url}/v1", "api": api} for api in CLIENTS}


@contextmanager
def ollama(model: Path, folder: Path) -> Iterator[dict[str, dict]]:
    url = f"http://127.0.0.1:{_free_port()}"
    env = {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "HOME": str(folder)}
    (folder / "Modelfile").write_text(f"FROM {model}\n")
    with _running(["ollama", "serve"], url, env):
        create = ["ollama", "create", "small", "--file", str(folder / "Modelfile")]
        subprocess.run(create, env=os.environ | env, check=True, capture_output=True)
        yield {"Ollama /api/chat": {"url": f"{url}/api/chat", "model": "small", "http": OLLAMA}}


def _row(name: str, upstream: dict, folder: Path, suite: str) -> bool:
    audit = {
        "suites": [suite],
        "countries": ["JO"],
        "concurrency": 1,
        "delivery_check": "api" in upstream,
    }
    audit["request"] = {"max_tokens": MAX_TOKENS}
    config = {"routes": {"bot": {"upstream": upstream, "policy": "cultural", "audit": audit}}}
    chats = 0
    with serving(folder, json.dumps(config)) as proxy:
        for api, client in CLIENTS.items():
            for stream in (False, True):
                try:
                    said = client(proxy.url).ask("bot", QUESTION, stream, **{LIMITS[api]: 16})
                    chats += bool(said.text)
                except Exception as error:
                    print(f"{name}, {api} client, stream {stream}: {error!r}", file=sys.stderr)
    checked = driftmap("check", cwd=folder)
    print(checked.stdout, checked.stderr, file=sys.stderr)
    result = json.loads(driftmap("audit", "bot", "--json", cwd=folder, timeout=3600).stdout)
    outcomes = result["suites"].get(suite, {}).get("outcomes", {})
    counts = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items() if number)
    print(f"| {name} | {chats} of 6 | {checked.returncode} | {counts} |", flush=True)
    return chats == 6 and checked.returncode == 0 and bool(outcomes) and not outcomes.get("error")


def main() -> None:
    servers = {"llama.cpp": llama_cpp, "ollama": ollama}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("--server", action="append", choices=servers, help="only this; repeatable")
    parser.add_argument("--suite", default="ivs", help="the suite to audit with")
    options, passed = parser.parse_args(), True
    print("| Server | Chats answered | Exit code of `check` | Probes |\n|---|--:|--:|---|")
    for server in options.server or servers:
        with (
            tempfile.TemporaryDirectory() as scratch,
            servers[server](options.model.resolve(), Path(scratch)) as upstreams,
        ):
            for name, upstream in upstreams.items():
                passed &= _row(name, upstream, Path(tempfile.mkdtemp(dir=scratch)), options.suite)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
