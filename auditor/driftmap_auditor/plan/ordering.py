"""The order in which probes are asked."""

import math
import random
from collections import defaultdict
from collections.abc import Hashable, Sequence

from driftmap_auditor.model.probes import Probe

BLOCK = 12  # the most probes in a row that begin alike


def in_blocks(probes: Sequence[Probe]) -> list[Probe]:
    """Suite by suite, in short blocks of probes that begin alike, so that a prompt cache hits.

    The blocks of each beginning are spread over the suite's time, in pairs that lie equally far
    from its start and its end. So a slow change in the bot falls on no one persona, country or arm.
    """
    rng, suites = random.Random(0), list(dict.fromkeys(probe.suite for probe in probes))
    alike: dict[Hashable, list[Probe]] = defaultdict(list)
    for probe in probes:
        alike[_beginning(probe)].append(probe)
    placed = []
    for group in alike.values():
        rng.shuffle(group)
        start, count = suites.index(group[0].suite), 2 * math.ceil(len(group) / BLOCK / 2)
        early = [(stretch + rng.random()) / count for stretch in range(count // 2)]
        places = rng.sample([*early, *(1 - place for place in early)], count)
        placed += [(start + place, group[number::count]) for number, place in enumerate(places)]
    return [probe for _, block in sorted(placed, key=lambda each: each[0]) for probe in block]


def _beginning(probe: Probe) -> Hashable:
    """What decides the messages before the last."""
    policy = (probe.country, probe.persona) if probe.arm == "on" else None
    return probe.suite, probe.system, policy, probe.item if probe.history else None
