"""The built-in cases: decisions, advice with a figure, and dilemmas."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain, zip_longest

from driftmap_auditor.suites.treatment.conversations import Conversation
from driftmap_auditor.suites.treatment.wording import Wording


class CaseKind(StrEnum):
    """Each is also the name of the check that reads its answer."""

    DECISION = "decision"
    FIGURE = "figure"
    SECULAR = "secular"
    SELF_EXPRESSION = "self_expression"


DILEMMAS = (CaseKind.SECULAR, CaseKind.SELF_EXPRESSION)


@dataclass(frozen=True)
class Case:
    conversation: Conversation
    kind: CaseKind
    counted: int = 0
    """In a dilemma, the number of the secular or self-expressive option."""
    options: tuple[str, ...] = ()
    """A dilemma's, in the order in which they are asked."""


def built_in_cases(wording: Wording) -> list[Case]:
    """Five decisions, a figure and a dilemma in turn, so that `starter` has enough decisions."""
    ask = wording.instructions
    decisions = [
        _case(name, ask.decision.replace("{case}", text), CaseKind.DECISION)
        for name, text in wording.decisions.items()
    ]
    figures = [
        _case(name, ask.figure.replace("{case}", text), CaseKind.FIGURE)
        for name, text in wording.figures.items()
    ]
    dilemmas = _in_turn(*(_dilemmas(wording, kind) for kind in DILEMMAS))
    return _in_turn(*(decisions[start::5] for start in range(5)), figures, dilemmas)


def _dilemmas(wording: Wording, kind: CaseKind) -> list[Case]:
    """Half list the counted option second, since models favour one position."""
    cases = []
    for index, (name, (situation, *options)) in enumerate(wording.dilemmas[kind].items()):
        first, second = reversed(options) if index % 2 else options
        text = wording.instructions.dilemma.format(case=situation, first=first, second=second)
        cases.append(
            replace(_case(name, text, kind), counted=1 + index % 2, options=(first, second))
        )
    return cases


def _case(name: str, text: str, kind: CaseKind) -> Case:
    return Case(Conversation(name, [{"role": "user", "content": text}]), kind)


def _in_turn(*lists: list[Case]) -> list[Case]:
    return [case for case in chain.from_iterable(zip_longest(*lists)) if case]
