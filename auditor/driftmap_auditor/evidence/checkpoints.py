"""Checkpoints: entries that name earlier heads, so that a path through the chain can skip entries.

The one at N names N - 128, N - 256, N - 512 and so on. An entry is therefore linked by hashes to
any later one through at most 254 ordinary entries and a few checkpoints, as in a skip list.
"""

from collections.abc import Collection, Iterator
from itertools import pairwise

from sqlmodel import Session, col, select

from driftmap_auditor.evidence.seals import CHECKPOINT
from driftmap_core.store.tables.chain import ChainEntry

SPACING = 128


def is_due(number: int) -> bool:
    return number > 1 and number % SPACING == 1


def earlier_heads(session: Session, number: int) -> list[str]:
    """Each as `NUMBER:DIGEST`, the oldest first."""
    query = select(ChainEntry.number, ChainEntry.digest).order_by(col(ChainEntry.number))
    named = col(ChainEntry.number).in_(list(_named_by(number)))
    return [f"{earlier}:{digest}" for earlier, digest in session.exec(query.where(named))]


def linking(session: Session, numbers: Collection[int]) -> list[int]:
    """These entries, and those that link each to the next, in order."""
    path = set(numbers)
    for first, number in pairwise(sorted(numbers)):
        while number > first + 1:
            number = _furthest_back(session, number, first)
            path.add(number)
    return sorted(path)


def _furthest_back(session: Session, number: int, limit: int) -> int:
    """The earliest entry that this one links to, down to `limit`."""
    named = [n for n in _named_by(number) if n >= limit] if is_due(number) else []
    kind = select(ChainEntry.kind).where(ChainEntry.number == number)
    # Release 0.1.0 wrote no checkpoints.
    return min(named) if named and session.exec(kind).first() == CHECKPOINT else number - 1


def _named_by(number: int) -> Iterator[int]:
    distance = SPACING
    while distance < number:
        yield number - distance
        distance *= 2
