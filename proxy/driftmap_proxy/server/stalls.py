"""Keeps upstreams that have stalled from holding the memory that large bodies share."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping

from driftmap_core.files import MB
from driftmap_core.settings.proxy import ProxyLimits
from driftmap_policies.errors import RETRY_SOON, ErrorCode, HttpError
from driftmap_policies.payload import STALL_SECONDS, Payload
from driftmap_proxy.server.exchange import Exchange


def abort_stalled(bodies: Mapping[Exchange, Payload], limits: ProxyLimits) -> None:
    """Call it while others wait for memory. `bodies` were given to upstreams, the oldest first.

    A body that is decoded is held until its reply begins, and a slow bot looks like a stalled one.
    So stalled bodies may keep half of the budget. The newest of the route with most give way first.
    """
    budget, since = limits.max_buffered_mb, time.perf_counter() - STALL_SECONDS
    allowed = max(0, min(budget / 2, budget - limits.max_body_mb)) * MB
    stalled: defaultdict[str, list[Exchange]] = defaultdict(list)
    held: Counter[str] = Counter()
    for exchange, body in bodies.items():
        if body.reserved and max(exchange.active_at, body.taken_at) < since:
            stalled[exchange.route].append(exchange)
            held[exchange.route] += body.reserved
    while held.total() > allowed:
        route = max(held, key=held.__getitem__)
        exchange = stalled[route].pop()
        held[route] -= bodies[exchange].reserved
        message = "The upstream of this route has stalled, and other requests need the memory."
        exchange.abort(HttpError(ErrorCode.OVERLOADED, message, headers=RETRY_SOON))
