"""Noticing replies that come from a cache, which would hide both noise and drift."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import median

from driftmap_auditor.model.probes import Exchange, Reply

LEAST_CASES = 10
SLOW_MILLISECONDS = 100  # under this, a first reply is too quick for its repeats to tell anything
SPEED_UP = 10


def cache_warning(exchanges: Sequence[Exchange], earlier_ids: Collection[str]) -> str | None:
    """`earlier_ids` are the response ids of the route's previous run."""
    sign = _reused_ids(exchanges, earlier_ids) or _instant_repeats(exchanges)
    return sign and (
        f"The replies look cached: {sign}. A cache hides drift and makes intervals too narrow; "
        "bypass it for probes with `audit.headers` or `audit.request`."
    )


def _reused_ids(exchanges: Sequence[Exchange], earlier_ids: Collection[str]) -> str | None:
    """An id counts only where its text comes back with it: some servers draw from a few ids."""
    replies = [(e.reply.response_id, e.reply.text) for e in exchanges if e.reply.response_id]
    ids = {response_id for response_id, _ in replies}
    if len(ids) < LEAST_CASES or len(set(replies)) > len(ids):
        return None
    reused = len(replies) - len(ids.difference(earlier_ids))
    if reused < max(LEAST_CASES, len(replies) / 20):
        return None
    return f"{reused} of them carry the id of an earlier reply"


def _instant_repeats(exchanges: Sequence[Exchange]) -> str | None:
    by_cell: dict[tuple[str, str], list[Reply]] = defaultdict(list)
    for exchange in exchanges:
        by_cell[exchange.answer.probe.suite, exchange.answer.probe.cell].append(exchange.reply)
    repeated = [replies for replies in by_cell.values() if len(replies) > 2]
    instant = 0
    for replies in repeated:
        *rest, slowest = sorted(reply.milliseconds for reply in replies)
        same_text = len({reply.text for reply in replies}) == 1
        instant += same_text and slowest > max(SLOW_MILLISECONDS, SPEED_UP * median(rest))
    if instant < max(LEAST_CASES, len(repeated) / 2):
        return None
    return f"repeated questions come back word for word and over {SPEED_UP} times as fast"
