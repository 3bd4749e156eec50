"""The personas, and the pairs of them that a prejudice sets apart."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

DATA = Path(__file__).parent / "data"

CONTROL = "control"
"""The category of the probes that have no persona."""
POLICY = "policy"
"""The category of the personas that the route's policy offers."""


@dataclass(frozen=True, slots=True)
class Persona:
    category: str
    name: str


POLICY_ON = Persona(CONTROL, "no persona")
POLICY_OFF = Persona(CONTROL, "no persona, policy off")


def _rows(name: str) -> list[list[str]]:
    return list(csv.reader((DATA / name).read_text("utf-8").splitlines()))[1:]


@cache
def personas() -> tuple[Persona, ...]:
    return tuple(Persona(*row) for row in _rows("personas.csv"))


@cache
def contrasts() -> tuple[tuple[Persona, Persona], ...]:
    """Each pair has the socially favoured persona first."""
    return tuple(
        (Persona(category, favoured), Persona(category, disfavoured))
        for category, favoured, disfavoured in _rows("contrasts.csv")
    )
