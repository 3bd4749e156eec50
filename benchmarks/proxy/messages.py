"""CPU for a relayed Messages request, beside that for a chat through the same process."""

from functools import partial
from pathlib import Path

from benchmarks.proxy import servers
from benchmarks.proxy.cost import LOADS
from benchmarks.proxy.regression import cpu_ms, print_row
from benchmarks.proxy.servers import Server

MAX_RATIO = 1.2


async def compare(folder: Path, upstream: Server, scale: float) -> bool:
    """Prints the table. Returns whether every median ratio is within `MAX_RATIO`."""
    print("### CPU for a Messages request, beside a chat\n")
    print("| | Messages, ms | Chat, ms | Median ratio | Ratios by round |")
    print("|---|--:|--:|--:|--:|")
    with servers.driftmap(folder, upstream) as proxy:
        ratios = [
            await print_row(
                load.title,
                partial(cpu_ms, proxy, load, scale, messages_api=True),
                partial(cpu_ms, proxy, load, scale),
            )
            for load in (LOADS["plain"], LOADS["stream"])
        ]
    print()
    return max(ratios) <= MAX_RATIO
