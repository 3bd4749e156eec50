"""Prints the tables of docs/performance.md. Exits 1 if a target is missed."""

import argparse
import os
import platform
import sys
import tempfile
from functools import partial
from pathlib import Path

import uvloop

from benchmarks.proxy import cost, endurance, messages, regression, servers, stalls
from benchmarks.proxy.upstream import allow_many_sockets

PARTS = (*cost.LOADS, "messages", "bodies", "streams", "soak", "soak-postgres")
QUICK = 0.25
RELEASE = "driftmap, earlier"


async def run(
    parts: list[str], names: list[str], checkout: Path | None, release: Path | None, scale: float
) -> bool:
    print(
        f"{os.cpu_count()} cores, {platform.machine()} {platform.system()}, load average "
        f"{os.getloadavg()[0]:.1f} at the start; Python {platform.python_version()}, LiteLLM "
        f"{servers.LITELLM_VERSION}, Portkey {servers.PORTKEY_VERSION}.\n"
    )
    met = True
    contenders = {name: cost.CONTENDERS[name] for name in names}
    checkouts = {cost.OURS: servers.CHECKOUT}
    if release:
        contenders[RELEASE], checkouts[RELEASE] = (
            partial(servers.driftmap, checkout=release),
            release,
        )
    with tempfile.TemporaryDirectory() as scratch, servers.upstream(Path(scratch)) as upstream:

        def folder() -> Path:
            return Path(tempfile.mkdtemp(dir=scratch))

        loads = [part for part in cost.LOADS if part in parts]
        if checkout:
            return await regression.compare(folder, upstream, checkout, loads, scale)
        if loads:
            met &= await cost.compare(folder, upstream, contenders, loads, scale)
        if "messages" in parts:
            met &= await messages.compare(folder(), upstream, scale)
        if "bodies" in parts:
            met &= await stalls.large_bodies(folder, upstream, checkouts, scale)
        if "streams" in parts:
            met &= await stalls.open_streams(folder, upstream, checkouts, scale)
        if "soak" in parts:
            met &= await endurance.on_sqlite(folder, upstream, scale**2)
        if "soak-postgres" in parts:
            met &= await endurance.on_postgres(folder, upstream, scale**2)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.proxy", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="only this; repeatable")
    peers = [name for name in cost.CONTENDERS if name not in (cost.OURS, cost.TRACED)]
    parser.add_argument("--peer", action="append", choices=[*peers, "none"], help="likewise")
    parser.add_argument("--quick", action="store_true", help="a short run, for rough figures")
    parser.add_argument(
        "--checkout",
        type=Path,
        metavar="FOLDER",
        help="compare CPU with the driftmap in this folder, in place of the other peers",
    )
    parser.add_argument(
        "--release",
        type=Path,
        metavar="FOLDER",
        help="add the driftmap in this folder as a peer, for CPU, large bodies and streams",
    )
    options = parser.parse_args()
    if options.checkout and (options.peer or set(options.part or ()) - set(cost.LOADS)):
        parser.error(f"--checkout takes no --peer, and only the parts {', '.join(cost.LOADS)}")
    chosen = [cost.OURS, cost.TRACED, *(options.peer or peers)]
    contenders = [name for name in cost.CONTENDERS if name in chosen]
    allow_many_sockets()
    scale = QUICK if options.quick else 1
    met = uvloop.run(
        run(options.part or list(PARTS), contenders, options.checkout, options.release, scale)
    )
    print("Every target was met." if met else "A target was missed.", file=sys.stderr)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
