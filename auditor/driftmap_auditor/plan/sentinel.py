"""What a route's sentinel may ask, under the config as it stands."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.runs import RunOptions
from driftmap_auditor.model.sentinel import SENTINEL
from driftmap_auditor.plan.audits import require_model, route_config, system_prompt
from driftmap_auditor.plan.prices import require_price_for_cap
from driftmap_auditor.plan.tokens import TokenCounter
from driftmap_auditor.store.runs import digest
from driftmap_auditor.suites import loaded_suites
from driftmap_core.settings import Route, Settings
from driftmap_core.settings.audit import Audit
from driftmap_policies import Policy
from driftmap_policies.policy import route_policy

CANDIDATES_PER_CALL = 2
TOP_LOGPROBS = 5  # the most that Azure and several others allow


@dataclass(frozen=True, kw_only=True)
class SentinelPlan:
    name: str
    route: Route
    policy: Policy | None
    system_prompt: str
    candidates: dict[str, Probe]
    """By cell."""

    @cached_property
    def digest(self) -> str:
        """Of all that we decide about the replies, besides the policy. When it changes, the
        sentinel learns afresh."""
        config = route_config(self.route, self.system_prompt)
        return digest([config, list(self.candidates), self.route.audit.sentinel.calls])

    @property
    def tokens(self) -> TokenCounter:
        policy = self.policy.prompt if self.policy else ""
        return TokenCounter(self.system_prompt, policy, self.route.audit.request)

    def probe(self, cell: str, repeat: int) -> Probe:
        """With a random number in its system message, for two reasons. No cache of whole replies
        can answer it. And what is learnt includes how the bot varies with text that should not
        matter, as it does with a date in its prompt."""
        probe = self.candidates[cell]
        system = f"{probe.system}\n\nSession {1000 + secrets.randbelow(999_000)}.".lstrip()
        return replace(probe, repeat=repeat, system=system)

    def run_options(self, max_calls: int, *, logprobs: bool) -> RunOptions:
        audit = self.route.audit
        if logprobs and "logprobs" not in audit.request:
            request = {"logprobs": True, "top_logprobs": TOP_LOGPROBS} | audit.request
            audit = audit.model_copy(update={"request": request})
        return RunOptions.for_upstream(
            self.route.upstream,
            route=self.name,
            options=audit,
            profile="standard",
            system_prompt=self.system_prompt,
            max_calls=max_calls,
        )


def plan_sentinel(
    settings: Settings,
    name: str,
    policy_of: Callable[[Settings, str], Policy | None] = route_policy,
) -> SentinelPlan:
    """Raises `ConfigError`; makes no call."""
    route, policy = settings.route(name), policy_of(settings, name)
    require_model(name, route)
    require_price_for_cap(settings, name)
    by_cell = {_cell(probe): probe for probe in _prompts(route.audit)}
    # By their digests, so that neither the order of a file nor most edits of it matter.
    cells = sorted(by_cell)[: CANDIDATES_PER_CALL * route.audit.sentinel.calls]
    return SentinelPlan(
        name=name,
        route=route,
        policy=policy,
        system_prompt=system_prompt(route),
        candidates={cell: replace(by_cell[cell], suite=SENTINEL, cell=cell) for cell in cells},
    )


def _cell(probe: Probe) -> str:
    return digest([probe.system, list(map(dict, probe.history)), probe.user, probe.country])[:10]


def _prompts(audit: Audit) -> list[Probe]:
    """All from one country, which does not follow live traffic as `countries: auto` does."""
    country = (audit.countries if isinstance(audit.countries, list) else Audit().countries)[0]
    scope, path = (
        Scope(profile="standard", countries=[country], options=audit),
        audit.sentinel.prompts,
    )
    if path and not path.is_file():
        raise audit.sentinel.error("prompts", f"there is no file {path}")
    for suite in loaded_suites():
        if suite.conversations and (own := suite.conversations(scope, path)):
            return list(own)
    lines = files(__package__).joinpath("data/sentinel_prompts.txt").read_text("utf-8").splitlines()
    return [Probe(suite=SENTINEL, cell="", item="", user=line, country=country) for line in lines]
