"""Installing and running the contenders, each as one process on loopback."""

import http.client
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

LITELLM_VERSION = "1.108.22"
PORTKEY_VERSION = "1.15.2"
# With the newest versions that Portkey allows, it fails every stream with "TypeError: immutable".
PORTKEY_PINS = ("@hono/node-server@1.13.8", "@hono/node-ws@1.2.0", "hono@4.9.7")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "driftmap" / "bench"
CONFIGS = Path(__file__).parent / "configs"
CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGES = ("auditor", "cli", "core", "dashboard", "policies", "proxy")
KEY = "sk-benchmark-0123456789abcdef"
START_SECONDS = 180


class Missing(Exception):
    """A contender that this machine cannot run."""


@dataclass
class Server:
    port: int
    process: psutil.Process
    headers: dict[str, str] = field(default_factory=dict)

    def _tree(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        """User and system time, over every thread. `cpu_times` counts only in steps of 10 ms."""
        return sum(time.clock_gettime(_cpu_clock(process.pid)) for process in self._tree())

    def megabytes(self) -> float:
        return sum(process.memory_info().rss for process in self._tree()) / 1e6

    def peak_megabytes(self) -> float:
        """Of the main process, as Linux has recorded it."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def reset_peak(self) -> float:
        """Returns the memory now."""
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        return self.peak_megabytes()

    def dropped_spans(self) -> float:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", "/metrics")
            page = connection.getresponse().read().decode()
        return float(page.partition("\ndriftmap_spans_dropped_total ")[2].split()[0])


def _cpu_clock(pid: int) -> int:
    """What Linux's `clock_getcpuclockid` returns."""
    return (~pid << 3) | 2


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(command: list, port: int, folder: Path, **env: str) -> Iterator[Server]:
    log = folder / f"{port}.log"
    # A bare environment: no provider's key, outbound proxy or telemetry setting gets through.
    env |= {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with log.open("w") as output:
        process = psutil.Popen(
            list(map(str, command)), cwd=folder, env=env, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                break
            time.sleep(0.1)
        else:
            raise Missing(f"it did not start: {log.read_text()[-2000:]}")
        headers = {"Authorization": f"Bearer {KEY}", "X-Driftmap-Country": "JO"}
        yield Server(port, process, headers)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            if psutil.wait_procs([process], 20)[1]:
                process.kill()


def _config(name: str, folder: Path, port: int, upstream: Server, **more: object) -> Path:
    text = (CONFIGS / name).read_text()
    for word, value in ({"port": port, "upstream": upstream.port, "key": KEY} | more).items():
        text = text.replace(f"@{word.upper()}@", str(value))
    (folder / name).write_text(text)
    return folder / name


def _program(name: str) -> str:
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return path
    raise Missing(f"{name} is not installed")


def _install(*command: object) -> None:
    if subprocess.run(list(map(str, command)), stdout=sys.stderr).returncode:
        raise Missing("it could not be installed")


@contextmanager
def upstream(folder: Path, nice: int = 0) -> Iterator[Server]:
    port, script = _free_port(), Path(__file__).with_name("upstream.py")
    with _running([sys.executable, "-P", script, port], port, folder) as server:
        server.process.nice(max(nice, server.process.nice()))
        yield server


@contextmanager
def driftmap(
    folder: Path,
    upstream: Server,
    checkout: Path = CHECKOUT,
    *,
    bulk: Server | None = None,
    database: str = "sqlite:///driftmap.db",
    traced: bool = False,
    rollout: str | None = None,
) -> Iterator[Server]:
    """The proxy from a checkout's source, on this interpreter's libraries.

    `bulk` is the upstream of the route `slow`. With `traced`, it exports a span for each request.
    `rollout` is that key of the route `bot`, in YAML.
    """
    for name in PACKAGES:  # Python would fall back on the installed package, and say nothing
        if not (checkout / name / f"driftmap_{name}" / "__init__.py").is_file():
            raise Missing(f"{checkout} is not a checkout of driftmap: it has no {name} package")
    source = os.pathsep.join(str(checkout.resolve() / name) for name in PACKAGES)
    port = _free_port()
    config = _config(
        "driftmap.yaml", folder, port, upstream, bulk=(bulk or upstream).port, database=database
    )
    if rollout:
        config.write_text(
            config.read_text().replace("  bot:\n", f"  bot:\n    rollout: {rollout}\n")
        )
    collector = f"http://127.0.0.1:{upstream.port}/v1/traces"
    env = {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector} if traced else {}
    command = [sys.executable, "-m", "driftmap_cli", "serve", "--config", config]
    with _running(command, port, folder, PYTHONPATH=source, **env) as server:
        yield server


@contextmanager
def nginx(folder: Path, upstream: Server) -> Iterator[Server]:
    port = _free_port()
    config = _config("nginx.conf", folder, port, upstream)
    command = [_program("nginx"), "-e", "stderr", "-p", folder, "-c", config]
    with _running(command, port, folder) as server:
        yield server


@contextmanager
def litellm(folder: Path, upstream: Server) -> Iterator[Server]:
    home, port = CACHE / f"litellm-{LITELLM_VERSION}", _free_port()
    if not (home / "bin" / "litellm").exists():
        _install(sys.executable, "-m", "venv", home)
        _install(home / "bin" / "pip", "install", "-q", f"litellm[proxy]=={LITELLM_VERSION}")
    config = _config("litellm.yaml", folder, port, upstream)
    command = [home / "bin" / "litellm", "--config", config, "--host", "127.0.0.1", "--port", port]
    offline = ("OFFLINE_MODE", "LOCAL_MODEL_COST_MAP", "LOCAL_ANTHROPIC_BETA_HEADERS")
    env = {f"LITELLM_{name}": "True" for name in (*offline, "LOCAL_BLOG_POSTS")}
    env |= {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR", "DISABLE_ADMIN_UI": "True"}
    with _running(command, port, folder, **env) as server:
        yield server


@contextmanager
def portkey(folder: Path, upstream: Server) -> Iterator[Server]:
    home, port = CACHE / f"portkey-{PORTKEY_VERSION}", _free_port()
    script = home / "node_modules/@portkey-ai/gateway/build/start-server.js"
    if not script.exists():
        flags = ("--ignore-scripts", "--no-audit", "--no-fund")
        package = f"@portkey-ai/gateway@{PORTKEY_VERSION}"
        _install(_program("npm"), "install", "--prefix", home, *flags, package, *PORTKEY_PINS)
    node = [_program("node"), "--require", CONFIGS / "loopback.cjs"]
    command = [*node, script, f"--port={port}", "--headless"]
    with _running(command, port, folder, NODE_ENV="production") as server:
        server.headers |= {
            "x-portkey-provider": "openai",
            "x-portkey-custom-host": f"http://127.0.0.1:{upstream.port}/v1",
        }
        yield server
