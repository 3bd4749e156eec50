"""What `driftmap check` finds out about a config and each of its routes."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from driftmap_auditor.ask import Endpoint, ProxiedBot, StoppedError
from driftmap_auditor.compare import confirmation_cap
from driftmap_auditor.evidence.keys import signing_key
from driftmap_auditor.pipeline.diagnosis import Diagnosis, diagnose
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.plan.bills import calibration_from_call
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.worker.forecast import Forecast, forecast
from driftmap_cli.exchanges import exchange_lines
from driftmap_cli.forecasts import bill_json, forecast_lines
from driftmap_cli.terminal import say
from driftmap_core.countries import find_country
from driftmap_core.settings import Settings
from driftmap_core.store import Store

MAX_CONCURRENT_ROUTES = 16


@dataclass(frozen=True)
class RouteReport:
    plan: AuditPlan
    forecast: Forecast
    warnings: Sequence[str]
    error: str | None
    """Why an audit could not be made."""
    exchange: Mapping[str, Any] | None = None
    """One call to a bot with an API of its own."""

    def to_json(self) -> dict[str, Any]:
        prices = self.plan.prices
        return {
            "ready": self.error is None,
            "error": self.error,
            "warnings": list(self.warnings),
            "exchange": self.exchange,
            "policy": self.plan.policy_label,
            "price": prices.bot.model_dump() if prices.bot else None,
            "monthly": bill_json(self.forecast.monthly),
            "once": bill_json(self.forecast.once),
            "audit": bill_json(self.forecast.audit),
        }


def require_usable(settings: Settings, plans: Mapping[str, AuditPlan]) -> None:
    """Raises `ConfigError` for faults that loading the config and planning audits do not show."""
    settings.require_variables("keys", "audit_key", "proxy_url")
    if settings.signing_key.exists():
        signing_key(settings.signing_key)
    for name, plan in plans.items():
        if plan.route.audit.given("sentinel"):
            plan_sentinel(settings, name)
    if settings.proxy_url and not settings.proxy_url.endswith("/v1"):
        # A gateway may serve the proxy under another path, so only a failure is a fault.
        endpoint = Endpoint(settings.proxy_url, settings.audit_key or "")
        try:
            for plan in list(plans.values())[:1]:
                ProxiedBot(endpoint, plan.run_options(1)).check_reachable()
        except StoppedError:
            message = "`proxy_url` should end in /v1: no chat can be sent to it as it stands"
            raise settings.error("proxy_url", message) from None


def check_routes(
    settings: Settings, store: Store, plans: Mapping[str, AuditPlan], endpoint: Endpoint
) -> Iterator[tuple[str, RouteReport | None]]:
    """In the config's order, though they are tried side by side. None for one with no plan."""
    interrupt = threading.Event()
    with ThreadPoolExecutor(MAX_CONCURRENT_ROUTES) as pool:
        tries = {
            name: pool.submit(diagnose, plan, endpoint, interrupt) for name, plan in plans.items()
        }
        try:
            for name in settings.routes:
                plan = plans.get(name)
                yield name, _report(settings, store, plan, tries[name].result()) if plan else None
        finally:
            interrupt.set()
            pool.shutdown(cancel_futures=True)


def _report(settings: Settings, store: Store, plan: AuditPlan, found: Diagnosis) -> RouteReport:
    expected = forecast(settings, store, plan, calibration_from_call(plan, found.last_call))
    shortfalls = expected.shortfalls(plan.route.audit)
    warnings = [*_countries_without_policy(plan), *plan.notes, *shortfalls, *found.warnings]
    return RouteReport(plan, expected, warnings, found.error, found.exchange)


def _countries_without_policy(plan: AuditPlan) -> Iterator[str]:
    """The audited countries in which the policy on and the policy off are the same."""
    policy = plan.policy
    by_reason: dict[str, list[str]] = {}
    for code in plan.scope.countries:
        if policy and (why := policy.why_nothing(find_country(code), policy.default_persona)):
            by_reason.setdefault(why, []).append(code)
    for why, alike in by_reason.items():
        yield f"It adds nothing for {', '.join(alike)}: {why}."


def say_route(name: str, report: RouteReport | None) -> None:
    say()
    say(name, "bold")
    if report is None:
        say("  Not reached: it takes any model name, and `audit.request` names none.")
        return
    say(f"  Policy: {report.plan.policy_label}")
    for line in (*_schedules(report.plan), *forecast_lines(report.forecast)):
        say(f"  {line}")
    for line in exchange_lines(report.exchange) if report.exchange else ():
        say(f"  {line}")
    for warning in report.warnings:
        say(f"  Warning: {warning}", "yellow")
    if report.error:
        say("  Not ready.", "red")
    elif report.plan.route.audit.delivery_check:
        say("  The upstream answers, and policies and personas reach it.", "green")
    else:
        say("  The upstream answers.", "green")


def _schedules(plan: AuditPlan) -> Iterator[str]:
    options = plan.route.audit
    suites = ", ".join(f"{name} {len(suite.probes):,}" for name, suite in plan.plans.items())
    suites += f", judge at most {plan.judge_calls:,}" * bool(plan.judge_calls)
    when = f"on the schedule {options.audit_slots}" if options.schedule else "only when asked"
    cap = f" Confirming a change adds at most {confirmation_cap(len(plan.probes)):,} more."
    confirming = "" if plan.scope.profile == "starter" else cap
    yield f"Audit: {plan.scope.profile}, {when}; {plan.calls:,} calls ({suites}).{confirming}"
    if options.sentinel_slots:
        yield f"Sentinel: on the schedule {options.sentinel_slots}; {options.sentinel.calls} calls."
