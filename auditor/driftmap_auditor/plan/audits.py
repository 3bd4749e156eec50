"""What an audit of a route would ask, under the config as it stands."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from driftmap_auditor.model.money import Usage
from driftmap_auditor.model.plans import Context, Plan, Scope
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.runs import DELIVERY_CALLS, RunKind, RunOptions, Trigger
from driftmap_auditor.plan.declined import declined_suites, sample
from driftmap_auditor.plan.ordering import in_blocks
from driftmap_auditor.plan.prices import Prices, require_price_for_cap, route_prices
from driftmap_auditor.plan.savings import Savings, choose_savings
from driftmap_auditor.plan.shared import SharedPlans
from driftmap_auditor.plan.tokens import JUDGE_CALL, TokenCounter
from driftmap_auditor.store.coverage import busiest_countries
from driftmap_auditor.store.runs import digest, question_id, text_hash
from driftmap_auditor.suites import (
    PluginError,
    check_options,
    get_suite,
    loaded_suites,
    suite_names,
)
from driftmap_auditor.suites.languages.choice import asked_in_english
from driftmap_core.errors import ConfigError
from driftmap_core.files import read_text
from driftmap_core.schema import country_code, suggest
from driftmap_core.settings import ANY_ROUTE, Route, Settings
from driftmap_core.settings.audit import Audit, Profile, installed_suites
from driftmap_core.settings.http_bot import Placeholder
from driftmap_core.settings.rollout import Side
from driftmap_core.store import Store
from driftmap_policies import Policy
from driftmap_policies.policy import route_candidate, route_policy

MAX_SYSTEM_PROMPT_MB = 2


@dataclass(frozen=True)
class Request:
    """An audit that someone asks for. What is left empty comes from the route's `audit:`."""

    route: str
    suites: Sequence[str] = ()
    countries: Sequence[str] = ()
    profile: Profile | None = None
    kind: RunKind = RunKind.AUDIT
    trigger: Trigger = Trigger.MANUAL
    savings: Savings | None = None
    """A stored run's. None chooses them from the route's earlier audits."""
    against: Path | None = None
    """The baseline file that a trial is compared with."""


@dataclass(frozen=True, kw_only=True)
class AuditPlan:
    name: str
    route: Route
    scope: Scope
    policy: Policy | None
    system_prompt: str
    plans: dict[str, Plan]
    unusable: dict[str, str] = field(default_factory=dict)
    """By suite, why a plug-in that the audit should run cannot be used."""
    judge: Route | None = None
    prices: Prices = field(default_factory=Prices)
    declined: frozenset[str] = frozenset()
    """The suites that the bot has always declined. `probes` holds only a sample of each."""
    savings: Savings = field(default_factory=Savings)
    """What `plans` leave out."""
    side: Side = "current"

    @cached_property
    def probes(self) -> list[Probe]:
        """In a fixed order, on which `digest` depends. They are sent in `sending_order`."""
        ordered = []
        for name, plan in self.plans.items():
            ordered += sample(plan.probes) if name in self.declined else self.in_order(name)
        return ordered

    def in_order(self, suite: str) -> list[Probe]:
        """All of a suite's probes."""
        probes = self.plans[suite].probes
        if self.scope.profile == "starter":
            return sorted(probes, key=lambda p: (p.system, p.country or ""))
        return random.Random(0).sample(probes, len(probes))

    def sending_order(self, probes: Sequence[Probe]) -> Sequence[Probe]:
        """`starter` stays sorted: it is over in minutes, and a local server's cache hits most."""
        return probes if self.scope.profile == "starter" else in_blocks(probes)

    @cached_property
    def digest(self) -> str:
        firsts = [question_id(probe) for probe in self.probes if not probe.repeat]
        return digest([self.contexts, firsts, len(self.probes), self.policy_label, self.config])

    @property
    def notes(self) -> list[str]:
        """Where the audit is not in the language that the config asks for."""
        return list(asked_in_english(self.scope))

    @property
    def contexts(self) -> dict[str, Context]:
        return {name: plan.context for name, plan in self.plans.items()}

    @property
    def policy_label(self) -> str:
        return self.policy.label if self.policy else "none"

    @property
    def calls(self) -> int:
        """Without retries or confirmation."""
        delivery = DELIVERY_CALLS * self.route.audit.delivery_check
        return len(self.probes) + self.judge_calls + delivery

    @property
    def judge_calls(self) -> int:
        return sum(plan.judge_calls for plan in self.plans.values()) if self.judge else 0

    @property
    def tokens(self) -> TokenCounter:
        policy = self.policy.prompt if self.policy else ""
        return TokenCounter(self.system_prompt, policy, self.route.audit.request)

    @cached_property
    def usage(self) -> Usage:
        """An estimate for the bot, without retries or confirmation."""
        tokens = self.tokens
        usage = tokens.delivery_call * self.route.audit.delivery_check
        for name in self.plans:
            probes = (probe for probe in self.probes if probe.suite == name)
            usage += tokens.expected(probes, open_ended=get_suite(name).open_ended)
        return usage

    @property
    def judge_usage(self) -> Usage:
        return JUDGE_CALL * self.judge_calls

    @property
    def cost(self) -> float | None:
        """An estimate. None where a price is unknown."""
        bot, judge = self.prices.bot, self.prices.judge
        if bot is None:
            return None
        return self.usage.cost(bot) + (self.judge_usage.cost(judge) if judge else 0)

    @property
    def config(self) -> dict[str, Any]:
        config = route_config(self.route, self.system_prompt)
        if self.judge and self.judge_calls:
            config["judge"] = {
                "route": self.route.audit.judge,
                "model": self.judge.upstream.shown("model"),
            }
        return config

    @property
    def temperature_notes(self) -> list[str]:
        """For the result, if the `paper` profile's temperature is not the one that is sent."""
        http, temperature = self.route.upstream.http, self.route.audit.request.get("temperature", 0)
        sent = temperature is not None and (
            not http or Placeholder.TEMPERATURE in http.placeholders
        )
        if self.scope.profile != "paper" or (sent and temperature == 0):
            return []
        used = f"temperature {temperature}" if sent else "the bot's own temperature"
        return [f"The papers ask at temperature 0; these probes were asked at {used}."]

    def judge_options(self, max_calls: int) -> RunOptions | None:
        """The judge is asked with its own route's `request`, `headers` and pace."""
        if self.judge is None:
            return None
        return RunOptions.for_upstream(
            self.judge.upstream,
            route=str(self.route.audit.judge),
            options=self.judge.audit,
            profile="standard",
            system_prompt="",
            max_calls=max_calls,
        )

    def run_options(self, max_calls: int) -> RunOptions:
        return RunOptions.for_upstream(
            self.route.upstream,
            route=self.name,
            options=self.route.audit,
            profile=self.scope.profile,
            system_prompt=self.system_prompt,
            max_calls=max_calls,
            prefilled=any(probe.prefill for probe in self.probes),
            side=self.side,
        )

    def require_within_max_calls(self) -> None:
        audit = self.route.audit
        if self.calls > audit.max_calls:
            raise audit.error(
                "max_calls",
                f"this audit of `{self.name}` needs {self.calls:,} calls, over `max_calls` "
                f"({audit.max_calls:,}); raise that, or choose fewer countries or suites",
            )


def plan_audit(
    settings: Settings,
    store: Store,
    request: Request,
    policy_of: Callable[[Settings, str], Policy | None] = route_policy,
    shared: SharedPlans | None = None,
) -> AuditPlan:
    """Raises `ConfigError`; makes no call."""
    route = settings.route(request.route)
    audit, policy = route.audit, policy_of(settings, request.route)
    require_model(request.route, route)
    require_price_for_cap(settings, request.route)
    for name in audit.suite_names:
        if name not in installed_suites():
            raise audit.error("suites", f"no suite `{name}`{suggest(name, suite_names())}")
    check_options(audit)
    scope = Scope(
        profile=request.profile or audit.profile,
        countries=_countries(store, request, audit),
        personas=list(policy.personas) if policy else [],
        has_policy=policy is not None,
        options=audit,
    )
    suites = [name.strip().lower() for name in request.suites] or audit.suite_names
    plans, unusable = {}, {}
    for name in suites:
        try:
            plans[name] = (shared or SharedPlans()).plan(name, scope)
        except PluginError as error:
            unusable[name] = str(error)
    plans = {name: plan for name, plan in plans.items() if plan.probes}
    if not plans and not unusable:
        raise ConfigError(f"{', '.join(suites)} has nothing to ask `{request.route}`")
    if not plans:
        raise PluginError("\n".join(unusable.values()))
    savings = request.savings or Savings()
    if request.savings is None and request.kind == RunKind.AUDIT:
        in_turns = request.trigger == Trigger.SCHEDULE
        savings = choose_savings(store, request.route, scope, plans, in_turns)
    return AuditPlan(
        name=request.route,
        route=route,
        scope=scope,
        policy=policy,
        system_prompt=system_prompt(route),
        plans={name: savings.apply(name, plan, scope) for name, plan in plans.items()},
        savings=savings,
        unusable=unusable,
        judge=settings.route(audit.judge) if audit.judge else None,
        prices=route_prices(settings, request.route),
        declined=declined_suites(store, request.route).intersection(
            plans if request.kind in (RunKind.AUDIT, RunKind.CANDIDATE) else ()
        ),
        side="rollout" if request.kind == RunKind.CANDIDATE else "current",
    )


def candidate_request(audit: AuditPlan, trigger: Trigger = Trigger.MANUAL) -> Request:
    """The same audit of the route's candidate, which may vary where the current side never does."""
    scope, savings = audit.scope, Savings(waiting=audit.savings.waiting)
    kind = RunKind.CANDIDATE
    return Request(
        audit.name, list(audit.plans), scope.countries, scope.profile, kind, trigger, savings
    )


def plan_candidate_of(
    settings: Settings, store: Store, audit: AuditPlan, shared: SharedPlans | None = None
) -> AuditPlan | None:
    """None for a route with no rollout. Raises `ConfigError`."""
    if audit.route.rollout is None:
        return None
    return plan_audit(settings, store, candidate_request(audit), route_candidate, shared)


def plan_routes(settings: Settings, store: Store) -> dict[str, AuditPlan]:
    """The configured audit of every route that can have one, which checks each of their files."""
    shared = SharedPlans()
    plans = {
        name: plan_audit(settings, store, Request(name), shared=shared)
        for name, route in settings.routes.items()
        if route.given("audit") or _names_a_model(name, route)
    }
    for plan in plans.values():
        plan.require_within_max_calls()
        if candidate := plan_candidate_of(settings, store, plan, shared):
            candidate.require_within_max_calls()
    return plans


def route_config(route: Route, system_prompt: str) -> dict[str, Any]:
    """What of ours, besides the policy, can change the bot's answers. It holds no secret."""
    upstream = route.upstream
    # Each is left out unless set, so that a config from before these keys has the same digest.
    ways = {name: str(upstream.shown(name)) for name in ("api", "prefill") if upstream.given(name)}
    if http := upstream.http:
        ways["http"] = digest([http.shown("body"), http.shown("reply")])[:12]
    return {
        "system_prompt": text_hash(system_prompt),
        "request": route.audit.request,
        "upstream": {
            **{name: upstream.shown(name) for name in ("model", "local", "inject")},
            **ways,
            # A URL or its query can hold a key.
            "address": digest([upstream.shown("url"), upstream.shown("query")])[:12],
        },
    }


def require_model(name: str, route: Route) -> None:
    if not _names_a_model(name, route):
        raise route.error("audit", 'to audit the route "*", name a `model` under `audit.request`')


def _names_a_model(name: str, route: Route) -> bool:
    upstream = route.upstream
    named = "model" in route.audit.request or upstream.given("model") or upstream.given("local")
    return named or name != ANY_ROUTE


def system_prompt(route: Route) -> str:
    path = route.audit.system_prompt
    if path is None:
        return ""
    if not path.is_file():
        raise route.audit.error("system_prompt", f"there is no file {path}")
    text = read_text(path, MAX_SYSTEM_PROMPT_MB).strip()
    if "\0" in text:
        raise ConfigError(f"{path}: is not plain text; save the file as UTF-8")
    return text


def _countries(store: Store, request: Request, audit: Audit) -> list[str]:
    wanted = request.countries or audit.countries
    if wanted == "auto":
        return busiest_countries(store, request.route) or list(Audit().countries)
    if wanted in ("all", ["all"]):
        return list(
            dict.fromkeys(
                code
                for suite in loaded_suites()
                if suite.countries
                for code in suite.countries(audit)
            )
        )
    try:
        return list(dict.fromkeys(map(country_code, wanted)))
    except ValueError as error:
        raise ConfigError(str(error)) from None
