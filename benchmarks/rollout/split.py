"""The split in real proxies: its share, steadiness and CPU. Exits 1 if a target is missed."""

import argparse
import asyncio
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import aiohttp
import uvloop

from benchmarks.proxy import servers
from benchmarks.proxy.cost import CONNECTIONS, SETTLE_SECONDS
from benchmarks.proxy.load import drive, request

USERS = 10_000
PERCENTS = (5, 20)
MAX_RATIO = 1.05
ROUNDS = 8
# The same text on both sides, so that only the split is measured.
CANDIDATE = "cultural"


def _proxy(stack, scratch, upstream, rollout=None):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    return stack.enter_context(servers.driftmap(folder, upstream, rollout=rollout))


async def included(server):
    """The users who get the candidate."""
    users, found = iter(range(USERS)), set()
    body = {"model": "bot", "messages": [{"role": "user", "content": "Hi"}]}

    async def client(session):
        for user in users:
            url = f"http://127.0.0.1:{server.port}/v1/chat/completions"
            async with session.post(url, json=body, headers={"X-Driftmap-User": f"u{user}"}) as r:
                await r.read()
                if r.headers["X-Driftmap-Policy"].startswith("resident@"):
                    found.add(user)

    async with aiohttp.ClientSession(headers=server.headers, raise_for_status=True) as session:
        await asyncio.gather(*(client(session) for _ in range(CONNECTIONS)))
    return found


async def shares(scratch, upstream):
    print(f"| `percent` | Share of {USERS:,} | Differ between two proxies | Lost by widening |")
    print("|--:|--:|--:|--:|")
    met, before = True, set()
    for percent in PERCENTS:
        with ExitStack() as stack:
            rollout = f"{{policy: resident, percent: {percent}}}"
            one, two = [await included(_proxy(stack, scratch, upstream, rollout)) for _ in range(2)]
        share = 100 * len(one) / USERS
        print(f"| {percent} | {share:.2f}% | {len(one ^ two)} | {len(before - one)} |")
        met &= abs(share - percent) <= 1 and one == two and before <= one
        before = one
    return met


async def cpu_ratio(pair, title, headers, requests, **load):
    """Both are driven at once, so that the machine's other load falls on them alike."""
    data = request(pair[0].headers | headers, model="bot", **load)
    rounds = []
    for _ in range(1 + ROUNDS):
        before = [server.cpu_seconds() for server in pair]
        tallies = await asyncio.gather(
            *(drive(s.port, data, CONNECTIONS, requests, 60) for s in pair)
        )
        await asyncio.sleep(SETTLE_SECONDS)
        assert all(len(tally.totals) == requests for tally in tallies)
        rounds.append([s.cpu_seconds() - start for s, start in zip(pair, before, strict=True)])
    split, plain = (1000 * sum(side) / ROUNDS / requests for side in zip(*rounds[1:], strict=True))
    error = statistics.stdev(one / other for one, other in rounds[1:]) / ROUNDS**0.5
    print(
        f"| {title} | {split:.3f} | {plain:.3f} | {split / plain:.3f} ± {2 * error:.3f} |",
        flush=True,
    )
    return split / plain


async def costs(scratch, upstream):
    print("\n| CPU a request | With a rollout, ms | Without, ms | Ratio |\n|---|--:|--:|--:|")
    with ExitStack() as stack:
        rollout = f"{{policy: {CANDIDATE}, percent: 50}}"
        pair = [_proxy(stack, scratch, upstream, each) for each in (rollout, None)]
        named = {"X-Driftmap-User": "user-1"}
        ratios = [
            await cpu_ratio(pair, "Plain reply, user in the header", named, 20_000),
            await cpu_ratio(pair, "Plain reply, by the first message", {}, 20_000),
            await cpu_ratio(pair, "Stream of 100 events", named, 192, stream=True),
        ]
    return max(ratios) <= MAX_RATIO


def main():
    parts = {"shares": shares, "cpu": costs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts, help="only this")
    chosen = parser.parse_args().part or parts
    with tempfile.TemporaryDirectory() as scratch, servers.upstream(Path(scratch)) as upstream:
        met = [uvloop.run(parts[name](scratch, upstream)) for name in chosen]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
