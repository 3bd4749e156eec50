"""What a tuning run may ask, and what that costs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.runs import DELIVERY_CALLS
from driftmap_auditor.model.suite import Plan
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.suites import get_suite
from driftmap_auditor.suites.ivs import ITEMS, CultureMap, load_map
from driftmap_auditor.tuning.candidates import NOTHING, Candidate, candidates_for, current
from driftmap_auditor.tuning.results import CURRENT
from driftmap_auditor.tuning.search import FINALISTS, first_round
from driftmap_core.errors import ConfigError
from driftmap_core.schema import suggest
from driftmap_policies import Policy, load_policy
from driftmap_policies.policy import library

STARTER_WORDINGS = 4


@dataclass(frozen=True, kw_only=True)
class TuningPlan:
    audit: AuditPlan
    map: CultureMap
    candidates: dict[str, list[Candidate]]
    """By country; only those that have a point on the map."""
    survey: dict[str, list[Probe]]
    """By country, before any candidate is added."""
    norms: Plan | None
    """None where the route does not audit norms."""
    floors: dict[str, float]
    ceilings: dict[str, float]

    @cached_property
    def halves(self) -> tuple[list[int], list[int]]:
        """The wordings to choose on and to report on. Both lists alternate in option order."""
        probes = next(iter(self.survey.values()))
        order = {int(probe.tags["wording"]): probe.tags["reversed"] for probe in probes}
        forward, backward = ([w for w in sorted(order) if order[w] == way] for way in (0, 1))
        place = {w: rank for side in (forward, backward) for rank, w in enumerate(side)}
        mixed = sorted(order, key=lambda wording: (place[wording], order[wording]))
        return mixed[: len(mixed) // 2], mixed[len(mixed) // 2 :]

    def survey_probes(self, country: str, wordings: Sequence[int]) -> list[Probe]:
        return [probe for probe in self.survey[country] if probe.tags["wording"] in wordings]

    def calls(self, guarded: int) -> int:
        """At most, if this many candidates for each country reach the check on norms."""
        choosing, held_out = self.halves
        total, unaided = 0, set()
        for country, candidates in self.candidates.items():
            finalists = min(len(candidates), FINALISTS)
            rounds = (
                (len(candidates) - finalists, first_round(choosing)),
                (finalists, choosing),
                (1 + (current(candidates) != NOTHING), held_out),
            )
            total += sum(n * len(self.survey_probes(country, part)) for n, part in rounds)
            unaided |= {probe.key for probe in self.survey[country]}
        checks = 1 + guarded * len(self.candidates)
        total += len(unaided) + (checks * len(self.norms.probes) if self.norms else 0)
        return total + DELIVERY_CALLS

    @property
    def run_plan(self) -> AuditPlan:
        """For the run's record. Its digest changes with anything that changes the probes."""
        tried = {code: [asdict(c) for c in each] for code, each in self.candidates.items()}
        survey = self.audit.plans["ivs"]
        unaided = {probe.key: probe for probes in self.survey.values() for probe in probes}
        plans = {"ivs": Plan(list(unaided.values()), survey.context | {"candidates": tried})}
        return replace(self.audit, plans=plans | ({"norms": self.norms} if self.norms else {}))


def plan_tuning(audit: AuditPlan, extra: Sequence[Policy], floors: dict[str, float]) -> TuningPlan:
    """`extra` and `floors` add to the route's `audit.tune`."""
    scope, options = audit.scope, audit.route.audit
    culture_map = load_map(options.ivs.map)
    mapped = [country for country in scope.countries if culture_map.point(country)]
    if not mapped:
        raise ConfigError(f"the map has no point for {', '.join(scope.countries)} to tune towards")
    policies = {CURRENT: audit.policy} if audit.policy else {}
    for policy in (*extra, *map(load_policy, library())):
        policies[policy.label if policy.name in policies else policy.name] = policy
    norms_scope = replace(scope, countries=mapped[:1], personas=(), has_policy=False)
    plan = TuningPlan(
        audit=audit,
        map=culture_map,
        candidates={country: candidates_for(country, policies) for country in mapped},
        survey={country: _survey(audit, country) for country in mapped},
        norms=get_suite("norms").plan(norms_scope) if "norms" in options.suites else None,
        floors=_bounds(audit, "floors", options.tune.floors | floors),
        ceilings=_bounds(audit, "ceilings", options.tune.ceilings),
    )
    if not plan.halves[0]:
        raise ConfigError("tuning needs at least two wordings: one to choose on, one to report on")
    return plan


def _survey(audit: AuditPlan, country: str) -> list[Probe]:
    """The policy-off arm's probes. `starter` has too few wordings to halve, so it gets more."""
    starter = audit.scope.profile == "starter"
    profile = "paper" if starter else audit.scope.profile
    scope = replace(audit.scope, profile=profile, countries=[country], has_policy=True)
    probes = [probe for probe in get_suite("ivs").plan(scope).probes if probe.arm == "off"]
    return [p for p in probes if not starter or int(p.tags["wording"]) < STARTER_WORDINGS]


def _bounds(audit: AuditPlan, key: str, bounds: dict[str, float]) -> dict[str, float]:
    tune = audit.route.audit.tune
    for name, bound in bounds.items():
        if (item := ITEMS.get(name.upper())) is None:
            message = f"there is no survey item `{name}`{suggest(name, ITEMS)}"
        elif not item.low <= bound <= item.high:
            message = (
                f"{name} is scored from {item.low} to {item.high}, so {bound:g} is off its scale"
            )
        else:
            continue
        raise tune.error(key, message) if name in getattr(tune, key) else ConfigError(message)
    return {name.upper(): bound for name, bound in bounds.items()}
