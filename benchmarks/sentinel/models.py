"""Real models under one name, served by llama.cpp and asked through the proxy.

    python -m benchmarks.sentinel.models --record replies/ 360M-q8.gguf 135M-q8.gguf 360M-q4.gguf

The sentinel learns the first model, and is then shown each of the others. Every reply is asked for
once and kept under `--record`, so the pass without log probabilities needs few calls of its own.
"""

import argparse
import json
import socket
import subprocess
import tempfile
import urllib.request
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import tenacity

from benchmarks.sentinel.watching import calls, check, learn
from driftmap_auditor.ask import ProxiedBot
from driftmap_auditor.model.probes import Reply
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.sentinel.check import run_check
from driftmap_cli.proxies import private_endpoint
from driftmap_core.settings import load_settings

SLOTS = 24


@contextmanager
def serving(program, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"-a bot --host 127.0.0.1 --port {port} -t 1 -np {SLOTS} -c {128 * SLOTS}"
    options += " --cache-ram 0 -fa off"
    command = [program, "-m", model, *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            waiting = tenacity.Retrying(
                stop=lambda _: server.poll() is not None, wait=tenacity.wait_fixed(1)
            )
            waiting(urllib.request.urlopen, f"http://127.0.0.1:{port}/health").close()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


class RecordedModel:
    """Starts its server only when the record runs out."""

    def __init__(self, model, arguments, stack):
        self.name, self._model, self._arguments, self._stack = model.stem, model, arguments, stack
        self._file = arguments.record / f"{model.stem}.jsonl"
        self._file.touch()
        self._replies, self._endpoint = defaultdict(list), None
        for cell, fields in map(json.loads, self._file.read_text().splitlines()):
            self._replies[cell].append(Reply(**fields))
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.plan = plan_sentinel(self._settings("http://127.0.0.1/v1"), "bot")

    def _settings(self, url):
        request = {"temperature": 0.7, "max_tokens": self._arguments.tokens}
        audit = {"request": request, "concurrency": SLOTS}
        route = {"upstream": {"url": url}, "audit": audit}
        (self._folder / "driftmap.yaml").write_text(json.dumps({"routes": {"bot": route}}))
        return load_settings(self._folder / "driftmap.yaml")

    def asker(self, logprobs):
        """Gives no recorded reply twice."""
        used = Counter()

        def ask(cells):
            wanted = Counter(cells) + used
            self._record(
                list((wanted - Counter({c: len(self._replies[c]) for c in wanted})).elements())
            )
            replies = []
            for cell in cells:
                reply = self._replies[cell][used[cell]]
                used[cell] += 1
                replies.append((cell, reply if logprobs else replace(reply, logprobs=())))
            return replies

        return ask

    def _record(self, cells):
        if not cells:
            return
        if self._endpoint is None:
            url = self._stack.enter_context(serving(self._arguments.server, self._model))
            self._endpoint = self._stack.enter_context(private_endpoint(self._settings(url)))
        got = []
        bot = ProxiedBot(self._endpoint, self.plan.run_options(10 * len(cells), logprobs=True))
        bot.ask([self.plan.probe(cell, n) for n, cell in enumerate(cells)], got.extend)
        with self._file.open("a") as file:
            for probe, reply in got:
                assert reply.error is None, reply.error
                self._replies[probe.cell].append(reply)
                print(json.dumps([probe.cell, asdict(reply)]), file=file)


def describe(result):
    shifts = (f"{s} {n.value:.2f}/{n.threshold:.2f}" for s, n in result.details.shifts.items())
    return f"{result.status} in {calls(result)} calls ({', '.join(shifts)})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="GGUF files")
    parser.add_argument("--record", type=Path, required=True)
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--tokens", type=int, default=8)
    parser.add_argument("--trials", type=int, default=5, help="first checks of each other model")
    parser.add_argument("--steady", type=int, default=100)
    arguments = parser.parse_args()
    arguments.record.mkdir(exist_ok=True)
    with ExitStack() as stack:
        first, *others = (RecordedModel(model, arguments, stack) for model in arguments.models)
        candidates, watched = list(first.plan.candidates), []
        for label, logprobs in (("with log probabilities", True), ("text alone", False)):
            ask = first.asker(logprobs)
            state = learn(candidates, ask)
            watched.append((label, state, ask))
            for other in others:
                swapped = other.asker(logprobs)
                for _ in range(arguments.trials):
                    result = run_check(state, candidates, swapped)
                    print(f"{other.name}, {label}: {describe(result)}", flush=True)
        for label, state, ask in watched:
            results = [check(state, candidates, ask) for _ in range(arguments.steady)]
            statuses = dict(Counter(str(result.status) for result in results))
            mean = sum(map(calls, results)) / max(len(results), 1)
            print(f"{first.name}, {label}: {statuses}, {mean:.1f} calls a check", flush=True)


if __name__ == "__main__":
    main()
