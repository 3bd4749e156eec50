"""What a suite supplies so that its questions can be set side by side in several languages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from driftmap_auditor.model.measures import Unit
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Answer


class PairedFigure(NamedTuple):
    """A mean over questions that every language asks, such as stories."""

    name: str
    label: str
    unit: Unit
    values: Mapping[str, float]
    """By question, under a key that is the same in every language."""
    question: Callable[[Answer], str] = lambda answer: answer.probe.item
    """The key of an answer's question."""


@dataclass(frozen=True)
class LanguageSample:
    plan: Callable[[Scope], Plan]
    """Probes in `Scope.language`, with no persona and the policy off."""
    figures: Callable[[Sequence[Answer], Context], Iterable[PairedFigure]]
    """From one language's answers to them."""
