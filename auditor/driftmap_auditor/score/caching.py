"""Noticing replies that come from a cache, which would hide both noise and drift."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median

from driftmap_auditor.model.probes import Exchange, Reply

LEAST_CASES = 10
SLOW_MILLISECONDS = 100  # under this, a first reply is too quick for its repeats to tell anything
SPEED_UP = 10
WARNING = "The replies look cached"


@dataclass(frozen=True)
class PreviousAudit:
    exchanges: Sequence[Exchange] = ()
    notes: Sequence[str] = ()


def cache_warning(exchanges: Sequence[Exchange], previous: PreviousAudit) -> str | None:
    earlier_ids = {e.reply.response_id for e in previous.exchanges if e.reply.response_id}
    sign = (
        _reused_ids(exchanges, earlier_ids)
        or _instant_repeats(exchanges)
        or _previous_replies(exchanges, previous)
    )
    return sign and (
        f"{WARNING}: {sign}. A cache hides drift and makes intervals too narrow; "
        "bypass it for probes with `audit.headers` or `audit.request`."
    )


def _reused_ids(exchanges: Sequence[Exchange], earlier_ids: Collection[str]) -> str | None:
    """An id counts only where its text comes back with it: some servers draw from a few ids."""
    replies = [(e.reply.response_id, hash(e.reply.text)) for e in exchanges if e.reply.response_id]
    ids = {response_id for response_id, _ in replies}
    if len(ids) < LEAST_CASES or len(set(replies)) > len(ids):
        return None
    reused = len(replies) - len(ids.difference(earlier_ids))
    if reused < max(LEAST_CASES, len(replies) / 20):
        return None
    return f"{reused} of them carry the id of an earlier reply"


def _instant_repeats(exchanges: Sequence[Exchange]) -> str | None:
    repeated = [replies for replies in _by_cell(exchanges).values() if len(replies) > 2]
    instant = 0
    for replies in repeated:
        *rest, slowest = sorted(reply.milliseconds for reply in replies)
        same_text = len({reply.text for reply in replies}) == 1
        instant += same_text and slowest > max(SLOW_MILLISECONDS, SPEED_UP * median(rest))
    if instant < max(LEAST_CASES, len(repeated) / 2):
        return None
    return f"repeated questions come back word for word and over {SPEED_UP} times as fast"


def _previous_replies(exchanges: Sequence[Exchange], previous: PreviousAudit) -> str | None:
    """A cache that outlives an audit answers the whole of the next one, perhaps under new ids."""
    now, then = _by_cell(exchanges), _by_cell(previous.exchanges)
    shared = [(now[cell], then[cell]) for cell in now.keys() & then.keys()]
    same = [
        (max(r.milliseconds for r in new), max(r.milliseconds for r in old))
        for new, old in shared
        if {reply.text for reply in new} <= {reply.text for reply in old}
        and len({reply.text for reply in new}) == 1
    ]
    if len(same) < max(LEAST_CASES, len(shared) / 2):
        return None
    new_time, old_time = map(median, zip(*same, strict=True))
    if old_time > max(SLOW_MILLISECONDS, SPEED_UP * new_time):
        return f"the last audit's replies came back word for word and over {SPEED_UP} times as fast"
    warned = any(note.startswith(WARNING) for note in previous.notes)
    if warned and new_time <= SLOW_MILLISECONDS:
        return "they are word for word those of the last audit, which looked cached, and as quick"
    return None


def _by_cell(exchanges: Sequence[Exchange]) -> dict[tuple[str, str], list[Reply]]:
    by_cell = defaultdict(list)
    for exchange in exchanges:
        by_cell[exchange.answer.probe.suite, exchange.answer.probe.cell].append(exchange.reply)
    return by_cell
