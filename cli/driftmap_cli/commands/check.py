"""`driftmap check`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import typer

from driftmap_cli.options import ConfigOption
from driftmap_core.errors import ConfigError, UnreachableError

if TYPE_CHECKING:
    from driftmap_auditor.plan.audits import AuditPlan
    from driftmap_policies.policy import Policy


def check(config: ConfigOption = None) -> None:
    """Check the config, reach each upstream, and say what each audit takes."""
    from driftmap_auditor.ask import ProxiedBot, StoppedError
    from driftmap_auditor.plan.audits import plan_routes
    from driftmap_auditor.suites import plugin_errors
    from driftmap_cli.proxies import private_endpoint
    from driftmap_cli.terminal import note, say
    from driftmap_core.settings import load_settings
    from driftmap_core.settings.alerts import labelled
    from driftmap_core.store import Store
    from driftmap_policies.policy import route_policy

    settings = load_settings(config)
    plans = plan_routes(settings, Store.open(settings.database))
    failed = False
    with private_endpoint(settings) as endpoint:
        say(f"{settings.path} is valid.")
        for name in settings.routes:
            say()
            say(name, "bold")
            if (plan := plans.get(name)) is None:
                say("  Not reached: it takes any model name, and `audit.request` names none.")
                continue
            say(f"  Policy: {plan.policy_label}")
            for line in _countries_without_policy(
                route_policy(settings, name), plan.scope.countries
            ):
                say(f"  {line}", "yellow")
            say(f"  {_cost(plan)}")
            bot = ProxiedBot(endpoint, plan.run_options(plan.route.audit.max_calls))
            try:
                if plan.route.audit.delivery_check:
                    bot.check_delivery()
                    say("  The upstream answers, and policies and personas reach it.", "green")
                else:
                    bot.check_reachable()
                    say("  The upstream answers.", "green")
            except StoppedError as error:
                failed = True
                say("  Not ready.", "red")
                note(f"driftmap: {name}: {error}")
    for label, channel in labelled(settings.alerts).items():
        if missing := channel.missing():
            say(f"\nAlerts to `{label}` cannot be sent from here: {missing}", "yellow")
    for fault in plugin_errors():
        note(f"driftmap: {fault}")
    if any(plan.unusable for plan in plans.values()):
        raise typer.Exit(ConfigError.exit_code)
    if failed:
        raise typer.Exit(UnreachableError.exit_code)


def _countries_without_policy(policy: "Policy | None", codes: Sequence[str]) -> Iterator[str]:
    """The audited countries in which the policy on and the policy off are the same."""
    from driftmap_core.countries import find_country

    by_reason: dict[str, list[str]] = {}
    for code in codes:
        if policy and (why := policy.why_nothing(find_country(code), policy.default_persona)):
            by_reason.setdefault(why, []).append(code)
    for why, alike in by_reason.items():
        yield f"It adds nothing for {', '.join(alike)}: {why}."


def _cost(plan: "AuditPlan") -> str:
    suites = ", ".join(f"{name} {len(suite.probes):,}" for name, suite in plan.plans.items())
    suites += f", judge at most {plan.judge_calls:,}" * bool(plan.judge_calls)
    schedule = plan.route.audit.schedule
    when = f"on the schedule {schedule} (UTC)" if schedule else "only when asked"
    confirming = "" if plan.scope.profile == "starter" else " Confirming a change takes more."
    return (
        f"Audit: {plan.scope.profile}, {when}; {plan.calls:,} calls ({suites}) and about "
        f"{plan.prompt_tokens:,} tokens in, plus the replies.{confirming}"
    )
