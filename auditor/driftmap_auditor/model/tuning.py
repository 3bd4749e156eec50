"""What suites give `tune`: an objective to lower, and guards against harm."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from driftmap_auditor.model.plans import Plan
from driftmap_auditor.model.probes import Answer, Probe

Objection = Callable[[Sequence[Answer], Sequence[Answer]], str | None]
"""From the answers under a candidate and those under no policy, a reason to drop the candidate."""


@dataclass(frozen=True)
class Distance:
    """From one country's target."""

    value: float | None
    """None where some item has no answer."""
    missing: Sequence[str] = ()
    """Those items."""


class Objective(Protocol):
    """The distance that tuning lowers for each country."""

    @property
    def probes(self) -> Mapping[str, Sequence[Probe]]:
        """By country, with the policy off. A country without a target has no entry."""

    @property
    def halves(self) -> tuple[Sequence[int], Sequence[int]]:
        """The wordings to choose on, and those to report on."""

    def wording(self, probe: Probe) -> int: ...

    def distance(self, country: str, answers: Sequence[Answer]) -> Distance: ...

    def change_interval(
        self, country: str, after: Sequence[Answer], before: Sequence[Answer]
    ) -> tuple[float, float] | None:
        """The 95% interval of the change in distance."""

    def objection(self, tried: Sequence[Answer], unaided: Sequence[Answer]) -> str | None:
        """Where a candidate takes an item past one of the user's floors or ceilings."""

    def item_name(self, item: str) -> str: ...

    def mentioned_item(self, policy: str) -> str | None:
        """The words by which a policy's text would steer the answer to an item."""


@dataclass(frozen=True)
class Guard:
    """Probes on which a candidate may do no harm, compared with no policy."""

    topic: str
    """Completes "to check it on"."""
    plan: Plan
    objection: Objection
    by_country: bool = False
    """Whether a country's candidate is tried only on the probes that carry that country. With no
    policy, all are asked."""

    def probes(self, country: str) -> list[Probe]:
        """Those on which the country's candidate is tried."""
        return [p for p in self.plan.probes if not self.by_country or p.country == country]

    def calls(self, country: str | None = None) -> int:
        """Of trying the country's candidate or, for None, no policy; the judge's included."""
        probes = len(self.plan.probes if country is None else self.probes(country))
        return probes + self.plan.judge_calls * probes // len(self.plan.probes)
