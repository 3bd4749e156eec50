"""What a tuning run may ask, and what that costs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from driftmap_auditor.model.plans import Plan
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.runs import DELIVERY_CALLS
from driftmap_auditor.model.tuning import Guard, Objective
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.plan.savings import Savings
from driftmap_auditor.suites import get_suite, loaded_suites
from driftmap_auditor.tuning.candidates import (
    NO_POLICY_CANDIDATE,
    Candidate,
    candidates_for,
    current,
)
from driftmap_auditor.tuning.results import CURRENT
from driftmap_auditor.tuning.search import FINALISTS, first_round
from driftmap_core.errors import ConfigError
from driftmap_policies import Policy, load_policy
from driftmap_policies.policy import library


@dataclass(frozen=True, kw_only=True)
class TuningPlan:
    audit: AuditPlan
    suite: str
    """The one that gives the objective."""
    objective: Objective
    candidates: dict[str, list[Candidate]]
    """By country; only those that the objective has a target for."""
    guards: dict[str, Guard]
    """By suite, for those that the route runs."""

    def objective_probes(self, country: str, wordings: Sequence[int]) -> list[Probe]:
        """Before any candidate is added."""
        return [p for p in self.objective.probes[country] if self.objective.wording(p) in wordings]

    def guard_calls(self, country: str | None) -> int:
        """Of checking one of the country's candidates, or no policy, against every guard."""
        return sum(guard.calls(country) for guard in self.guards.values())

    def calls(self, guarded: int) -> int:
        """At most, if this many candidates for each country reach the guards."""
        choosing, held_out = self.objective.halves
        total = 0
        for country, candidates in self.candidates.items():
            finalists = min(len(candidates), FINALISTS)
            rounds = (
                (len(candidates) - finalists, first_round(choosing)),
                (finalists, choosing),
                (1 + (current(candidates) != NO_POLICY_CANDIDATE), held_out),
            )
            total += sum(n * len(self.objective_probes(country, part)) for n, part in rounds)
        total += self.guard_calls(None) + guarded * sum(map(self.guard_calls, self.candidates))
        return total + len(self._no_policy_probes) + DELIVERY_CALLS

    @property
    def run_plan(self) -> AuditPlan:
        """For the run's record. Its digest changes with anything that changes the probes."""
        tried = {code: [asdict(c) for c in each] for code, each in self.candidates.items()}
        context = self.audit.plans[self.suite].context | {"candidates": tried}
        guards = {name: guard.plan for name, guard in self.guards.items()}
        plans = {self.suite: Plan(self._no_policy_probes, context), **guards}
        return replace(self.audit, plans=plans, declined=frozenset(), savings=Savings())

    @cached_property
    def _no_policy_probes(self) -> list[Probe]:
        """The objective's probes with no policy, which countries share."""
        return list(
            {p.key: p for probes in self.objective.probes.values() for p in probes}.values()
        )


def objective_suite() -> str:
    """The first installed suite that has an objective."""
    return next(suite.name for suite in loaded_suites() if suite.objective)


def plan_tuning(audit: AuditPlan, extra: Sequence[Policy], floors: dict[str, float]) -> TuningPlan:
    """`extra` and `floors` add to the route's `audit.tune`."""
    makers = {name: make for name in audit.plans if (make := get_suite(name).objective)}
    if not makers:
        raise ConfigError(f"tuning needs the suite `{objective_suite()}`")
    name, make = next(iter(makers.items()))
    objective = make(audit.scope, floors)
    if not objective.halves[0]:
        raise ConfigError("tuning needs at least two wordings: one to choose on, one to report on")
    policies = {CURRENT: audit.policy} if audit.policy else {}
    for policy in (*extra, *map(load_policy, library())):
        policies[policy.label if policy.name in policies else policy.name] = policy
    scope = replace(audit.scope, countries=list(objective.probes))
    suites = map(get_suite, audit.route.audit.suite_names)
    return TuningPlan(
        audit=audit,
        suite=name,
        objective=objective,
        candidates={country: candidates_for(country, policies) for country in objective.probes},
        guards={suite.name: suite.guard(scope) for suite in suites if suite.guard},
    )
