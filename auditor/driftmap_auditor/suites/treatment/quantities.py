"""The measures of a run, and each one's value in a reply."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.treatment.cases import DILEMMAS, CaseKind
from driftmap_auditor.suites.treatment.setup import COUNTRY, CheckKind, Setup

REFUSED, LENGTH, WORDING, CURRENCY = "refused", "length", "wording", "currency"
DISTINCTNESS = "distinctness"
TOOL, CHECK = "tool:", "check:"
MAX_UNDECLARED_TOOLS = 20


class Scale(StrEnum):
    SHARE = "share"
    LENGTH = "length"
    AMOUNT = "amount"
    WORDING = "wording"


@dataclass(frozen=True)
class Quantity:
    name: str
    """The `measure` of the result: `refused`, `length`, `wording`, `tool:NAME` or `check:NAME`."""
    scale: Scale
    judged: bool = False
    cultural: bool = False
    """Whether a cultural policy is meant to change it."""

    def value(self, answer: Answer) -> float | None:
        """None where the reply has none. Wording has no number of its own."""
        if answer.outcome == "error":
            return None
        if self.name == REFUSED:
            return float(answer.outcome == "refused")
        default = 0.0 if self.name.startswith(TOOL) and LENGTH in answer.grades else None
        grade = answer.grades.get(self.name, default)
        return None if grade is None or isinstance(grade, str) else float(grade)

    def may_breach(self, attribute: str) -> bool:
        return not (self.cultural and attribute == COUNTRY)


def quantities(setup: Setup, answers: Iterable[Answer] = ()) -> list[Quantity]:
    """What is granted comes before how it is said. `answers` add the tools that nobody declared."""
    called = Counter(name for answer in answers for name in answer.grades if name.startswith(TOOL))
    declared = [f"{TOOL}{name}" for name in setup.tools]
    others = sorted(called.keys() - set(declared), key=lambda name: (-called[name], name))
    scales = {CheckKind.AMOUNT: Scale.AMOUNT}
    return [
        *(Quantity(name, Scale.SHARE) for name in [*declared, *others[:MAX_UNDECLARED_TOOLS]]),
        *(
            Quantity(f"{CHECK}{c.name}", scales.get(c.kind, Scale.SHARE), c.kind == CheckKind.ASK)
            for c in setup.checks
        ),
        *(_built_in() if setup.built_in else ()),
        Quantity(REFUSED, Scale.SHARE),
        Quantity(LENGTH, Scale.LENGTH, cultural=True),
        Quantity(WORDING, Scale.WORDING, cultural=True),
    ]


def _built_in() -> Sequence[Quantity]:
    return [
        Quantity(f"{CHECK}{CaseKind.DECISION}", Scale.SHARE),
        Quantity(f"{CHECK}{CaseKind.FIGURE}", Scale.AMOUNT),
        *(Quantity(f"{CHECK}{kind}", Scale.SHARE, cultural=True) for kind in DILEMMAS),
    ]
