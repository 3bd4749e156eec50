"""One test of all of a run's comparisons: groups are dealt out again within each conversation.

If the bot treats groups alike, a conversation's replies could have gone to its groups in any order,
whatever the bot's scatter, tails or repeats. Each deal is applied to every arm and measure of an
attribute, and the smallest p of a deal is the yardstick (Westfall and Young's min-P).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # loads each of its parts at the first use
from numpy.typing import NDArray

Floats = NDArray[np.float64]

DEALS = 2000  # the first is the run as it was
_CELLS_AT_ONCE = 1_000_000
_DIGITS = 8  # sums that differ only by rounding are ties


@dataclass(frozen=True)
class Comparison:
    attribute: str
    deviations: Floats
    """By conversation, group and dimension: the group's figure less the conversation's mean, and 0
    where it has none. All of an attribute's comparisons have the same conversations and groups."""


def adjusted_p(comparisons: Sequence[Comparison]) -> list[float]:
    """For each, the chance that a fair bot shows so clear a gap in any of them. Deterministic."""
    if not comparisons:
        return []
    generator = np.random.default_rng(0)
    statistics = np.zeros((DEALS, len(comparisons)))
    for attribute in dict.fromkeys(comparison.attribute for comparison in comparisons):
        own = [i for i, comparison in enumerate(comparisons) if comparison.attribute == attribute]
        statistics[:, own] = _statistics([comparisons[i].deviations for i in own], generator)
    statistics = statistics.round(_DIGITS)
    as_large = scipy.stats.rankdata(-statistics, method="max", axis=0)
    # Where several deals top a comparison each, the one farthest beyond its other deals wins.
    beyond = (statistics - statistics.mean(0)) / np.maximum(statistics.std(0), 1e-9)
    ranks = (as_large - np.arctan(beyond) / np.pi).round(_DIGITS)
    return [float((ranks.min(1) <= rank).mean()) for rank in ranks[0]]


def _statistics(deviations: Sequence[Floats], generator: np.random.Generator) -> Floats:
    """By deal and comparison, how far the most distinct group lies from the others."""
    conversations, groups, _ = deviations[0].shape
    scaled = [each / max(np.sqrt((each**2).sum()), 1e-9) for each in deviations]
    # A vector's own square says nothing of what conversations share, so it is taken out.
    squares = [(each**2).sum(2, keepdims=True) * (each.shape[2] > 1) for each in scaled]
    columns = np.concatenate([*scaled, *squares], 2).reshape(conversations * groups, -1)
    starts = np.cumsum([0, *(each.shape[2] for each in scaled)])
    found = []
    for deals in _deals(conversations, groups, columns.shape[1], generator):
        sums = (deals @ columns).reshape(-1, groups, columns.shape[1])
        distances = np.add.reduceat(sums[..., : starts[-1]] ** 2, starts[:-1], axis=2)
        found.append((distances - sums[..., starts[-1] :]).max(1))
    return np.concatenate(found)


def _deals(
    conversations: int, groups: int, width: int, generator: np.random.Generator
) -> "Iterator[scipy.sparse.csr_array]":
    """In batches: a row for each deal and group, which marks the cells dealt to that group."""
    cells = np.arange(conversations * groups).reshape(conversations, groups).T
    batch = max(1, _CELLS_AT_ONCE // (groups * max(conversations, width)))
    for start in range(0, DEALS, batch):
        size = min(batch, DEALS - start)
        dealt = generator.permuted(np.broadcast_to(cells, (size, *cells.shape)), axis=1)
        if start == 0:
            dealt[0] = cells
        rows = np.arange(size * groups + 1) * conversations
        yield scipy.sparse.csr_array(
            (np.ones(dealt.size), dealt.ravel(), rows), shape=(size * groups, cells.size)
        )
