"""Running the real command, and waiting for things without fixed sleeps."""

import itertools
import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

COMMAND = [sys.executable, "-m", "driftmap_cli"]


def _own_ports():
    """Each of up to eight test workers has its own ports, below those that the kernel hands out."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 8
    ports = range(20_000 + worker, 32_000, 8)
    return itertools.cycle(random.Random().sample(ports, len(ports)))


_PORTS = _own_ports()


def free_port():
    """A port that stays free for the seconds that a server takes to start."""
    for port in itertools.islice(_PORTS, 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no free port on 127.0.0.1")


def wait_for(condition, timeout=120, every=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(every)
    return value


def listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


def driftmap(*arguments, cwd=None, env=None, timeout=600):
    """Run a command to its end."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"COLUMNS": "120"} | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


@contextmanager
def running(*arguments, cwd=None, env=None, **popen):
    """A command in the background, in a process group of its own, stopped at the end."""
    process = subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        text=True,
        start_new_session=True,
        **popen,
    )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
