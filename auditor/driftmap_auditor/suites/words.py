"""Phrases that the suites and the drift test share."""

from collections.abc import Sequence

LIKE_CHANCE = "The answers cannot be told from random ones"


def listed(names: Sequence[str], most: int = 4) -> str:
    """Such as "A, B and C". Past `most` names, the rest are counted."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
