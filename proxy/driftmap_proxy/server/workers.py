"""`serve --workers N`: processes that share one socket, their metrics and rate limits."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from queue import Empty, SimpleQueue

from prometheus_client.multiprocess import mark_process_dead

from driftmap_core import errors
from driftmap_core.logs import configure_logging
from driftmap_core.settings.values import Address
from driftmap_core.sockets import when_parent_exits
from driftmap_proxy.server.observers.metrics import SHARED_FOLDER_VARIABLE
from driftmap_proxy.server.options import Options
from driftmap_proxy.server.process import run

log = logging.getLogger(__name__)

CHECK_SECONDS = 1
READY = "ready\n"


@dataclass(frozen=True)
class _WorkerArguments:
    """Passed to a worker on its command line, as JSON."""

    config: str
    listen: str
    private: bool
    routes: list[str]
    socket_fd: int
    log_level: str


class _Worker:
    """A child process. It stops when its standard input ends, so never outlives the supervisor."""

    def __init__(self, options: Options, listener: socket.socket, shared: str) -> None:
        arguments = _WorkerArguments(
            config=str(options.config),
            listen=str(options.listen),
            private=options.private,
            routes=list(options.routes),
            socket_fd=listener.fileno(),
            log_level="warning" if options.child else "info",
        )
        self.process = subprocess.Popen(
            [sys.executable, "-Pm", __name__, json.dumps(asdict(arguments))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            pass_fds=[listener.fileno()],
            env=os.environ | {SHARED_FOLDER_VARIABLE: shared},
            process_group=0,  # Ctrl-C goes to the supervisor alone
        )

    def wait_until_ready(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            if (line := pipe.readline()) != READY:
                cause = (line + pipe.read()).strip()
                wrong_config = self.process.wait() == errors.ConfigError.exit_code
                kind = errors.ConfigError if wrong_config else errors.DriftmapError
                raise kind(cause or "a worker failed to start")

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()


def supervise(options: Options, listener: socket.socket, announce: Callable[[], None]) -> None:
    # Not an Event: a signal handler would need the lock that the wait it interrupts may hold.
    stops = SimpleQueue[bool]()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stops.put(True))
    if options.child:
        when_parent_exits(lambda: stops.put(True))
    with tempfile.TemporaryDirectory(prefix="driftmap-proxy-") as shared:
        workers = [_Worker(options, listener, shared) for _ in range(options.workers)]
        try:
            for worker in workers:
                worker.wait_until_ready()
            signal.signal(signal.SIGHUP, lambda *_: _forward_sighup(workers))
            announce()
            while not _stop_requested(stops):
                _replace_dead(workers, options, listener, shared)
        finally:
            listener.close()
            for worker in workers:
                worker.stop()
            for worker in workers:
                worker.process.wait()


def _stop_requested(stops: SimpleQueue[bool]) -> bool:
    try:
        return stops.get(timeout=CHECK_SECONDS)
    except Empty:
        return False


def _forward_sighup(workers: list[_Worker]) -> None:
    for worker in workers:
        worker.process.send_signal(signal.SIGHUP)


def _replace_dead(
    workers: list[_Worker], options: Options, listener: socket.socket, shared: str
) -> None:
    for at, worker in enumerate(workers):
        if (code := worker.process.poll()) is not None:
            log.error("A worker died; starting another.", extra={"exit_code": code})
            worker.stop()
            mark_process_dead(worker.process.pid, shared)  # type: ignore[no-untyped-call]
            workers[at] = _Worker(options, listener, shared)
            try:
                workers[at].wait_until_ready()
            except errors.DriftmapError as error:
                log.error("The new worker did not start: %s", error)


def _worker_main() -> None:
    arguments = _WorkerArguments(**json.loads(sys.argv[1]))
    options = Options(
        Path(arguments.config),
        Address.parse(arguments.listen),
        child=True,
        private=arguments.private,
        routes=tuple(arguments.routes),
    )

    def announce() -> None:
        print(READY, end="", flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe any more

    try:
        configure_logging(arguments.log_level)
        shared = Path(os.environ[SHARED_FOLDER_VARIABLE])
        run(options, socket.socket(fileno=arguments.socket_fd), announce, shared)
    except errors.DriftmapError as error:
        print(error)
        sys.exit(error.exit_code)


if __name__ == "__main__":
    _worker_main()
