"""How long a small chat waits while the proxy relays large bodies, or thousands of streams."""

import multiprocessing
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import uvloop

from benchmarks.proxy import servers
from benchmarks.proxy.load import Tally, drive, post, request
from benchmarks.proxy.servers import Server
from benchmarks.proxy.upstream import allow_many_sockets

MB = 1_000_000
GAP_SECONDS = 0.005  # between small chats
IDLE_SECONDS = 6
MAX_P99_RATIO, MAX_WAIT_RATIO = 10, 100  # both to the idle 99th percentile
STREAMS, MAX_STREAMS_MB = 10_000, 300
SPARE_FILES = 100
_HELLO = b'"model":"slow","messages":[{"role":"user","content":"Hi"}]'


def _chat(size: int, ending: str = "") -> bytes:
    return b"{%s}" % _HELLO.replace(b"Hi", b"word " * (size // 5) + ending.encode())


def _keys(size: int) -> bytes:
    return b"{%s%s}" % (b"".join(b'"%07x":1,' % key for key in range(size // 12)), _HELLO)


def _numbers(size: int) -> bytes:
    return b'{%s,"x":[%s1]}' % (_HELLO, b"1," * (size // 2))


@dataclass(frozen=True)
class BodyLoad:
    body: Callable[[float], bytes]
    """From the scale."""
    at_once: int = 1
    max_added_mb: int | None = None


BODIES = {
    "One 50 MB chat": BodyLoad(lambda scale: _chat(round(50 * MB * scale)), 1, 150),
    "The same, with an emoji": BodyLoad(lambda scale: _chat(round(50 * MB * scale), "😀"), 1, 150),
    "Twenty 10 MB chats": BodyLoad(lambda scale: _chat(round(10 * MB * scale), "😀"), 20),
    "60 MB of top-level keys": BodyLoad(lambda scale: _keys(round(60 * MB * scale))),
    "20 MB of small numbers": BodyLoad(lambda scale: _numbers(round(20 * MB * scale))),
}
MIN_LOAD_SECONDS = 2  # a body is sent again until then, for enough small chats to give a percentile


def _send_bodies(port: int, headers: dict, name: str, scale: float) -> tuple[Tally, float]:
    load = BODIES[name]
    data = post("chat/completions", headers, load.body(scale))
    return _timed(drive(port, data, load.at_once, sys.maxsize, MIN_LOAD_SECONDS * scale))


def _open_streams(port: int, headers: dict, count: int) -> tuple[Tally, float]:
    return _timed(drive(port, request(headers, stream=True, model="slow"), count, count, 0))


def _timed(load) -> tuple[Tally, float]:
    """Also returns when it began."""
    began = time.perf_counter()
    return uvloop.run(load), began


def _become_sender() -> None:
    os.nice(19)  # it stands for other machines
    allow_many_sockets()


@dataclass(frozen=True)
class Waits:
    tally: Tally
    """Of the load."""
    chats: int
    idle_p99_ms: float
    p99_ms: float
    longest_ms: float
    before_mb: float
    peak_mb: float

    @property
    def short(self) -> bool:
        return (
            not self.tally.errors
            and self.p99_ms <= MAX_P99_RATIO * self.idle_p99_ms
            and self.longest_ms <= MAX_WAIT_RATIO * self.idle_p99_ms
        )

    def cells(self) -> str:
        p99, longest = (
            f"{wait:.1f} ({wait / self.idle_p99_ms:.1f}×)"
            for wait in (self.p99_ms, self.longest_ms)
        )
        return (
            f"{len(self.tally.totals):,} | {self.tally.errors} | {self.chats:,} "
            f"| {self.idle_p99_ms:.2f} | {p99} | {longest}"
        )


_COLUMNS = "Relayed whole | Errors | Small chats | Idle p99, ms | p99, ms | Longest, ms"


def _p99_ms(waits: list[float]) -> float:
    return statistics.quantiles(waits * 2, n=100, method="inclusive")[98] * 1000  # one is enough


async def _small_chats(server: Server, **until) -> Tally:
    data = request(server.headers, model="bot")
    tally = await drive(server.port, data, 1, sys.maxsize, gap=GAP_SECONDS, **until)
    if tally.errors:
        raise servers.Missing("a small chat failed")
    return tally


async def _idle_p99_ms(server: Server, scale: float) -> float:
    await _small_chats(server, seconds=1.5)  # the traffic log starts meanwhile
    return _p99_ms((await _small_chats(server, seconds=IDLE_SECONDS * scale)).totals)


async def _waits_during(server: Server, idle_p99_ms: float, load: Callable, *arguments) -> Waits:
    """Small chats go one after another on one open connection, while another process loads."""
    before = server.reset_peak()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _become_sender) as sender:
        sending = sender.submit(load, server.port, server.headers, *arguments)
        small = await _small_chats(server, seconds=600, stop=sending.done)
        tally, began = sending.result()
    waits = [wait for wait, end in zip(small.totals, small.ends, strict=True) if end > began]
    longest = max(waits) * 1000
    return Waits(
        tally, len(waits), idle_p99_ms, _p99_ms(waits), longest, before, server.peak_megabytes()
    )


async def large_bodies(
    new_folder: Callable[[], Path], upstream: Server, checkouts: dict[str, Path], scale: float
) -> bool:
    print("### A small chat, while large bodies are relayed\n")
    print(f"| | Load | {_COLUMNS} | Added memory, MB |\n|---|---|" + "--:|" * 7)
    met = True
    for who, checkout in checkouts.items():
        with (
            servers.upstream(new_folder(), nice=19) as bulk,
            servers.driftmap(new_folder(), upstream, checkout, bulk=bulk) as server,
        ):
            idle = await _idle_p99_ms(server, scale)
            for name, load in BODIES.items():
                waits = await _waits_during(server, idle, _send_bodies, name, scale)
                added = waits.peak_mb - waits.before_mb
                print(f"| {who} | {name} | {waits.cells()} | {added:.0f} |", flush=True)
                if checkout == servers.CHECKOUT:
                    met &= waits.short and added <= (load.max_added_mb or added)
    print()
    return met


async def open_streams(
    new_folder: Callable[[], Path], upstream: Server, checkouts: dict[str, Path], scale: float
) -> bool:
    wanted, files = round(STREAMS * scale), resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    count = min(wanted, (files - SPARE_FILES) // 2)
    print("### A small chat, while streams open at once and run\n")
    if count < wanted:
        print(f"The limit of {files:,} open files allows {count:,} streams of the {wanted:,}.\n")
    print(f"| | Open at once | {_COLUMNS} | Peak memory, MB |\n|---|" + "--:|" * 8)
    met = True
    for who, checkout in checkouts.items():
        with (
            servers.upstream(new_folder(), nice=19) as bulk,
            servers.driftmap(new_folder(), upstream, checkout, bulk=bulk) as server,
        ):
            waits = await _waits_during(
                server, await _idle_p99_ms(server, scale), _open_streams, count
            )
        most = waits.tally.most_open
        print(f"| {who} | {most:,} | {waits.cells()} | {waits.peak_mb:.0f} |", flush=True)
        if checkout == servers.CHECKOUT:
            for_all = waits.before_mb + (waits.peak_mb - waits.before_mb) * wanted / count
            met &= waits.short and most == count and for_all <= MAX_STREAMS_MB
    print()
    return met
