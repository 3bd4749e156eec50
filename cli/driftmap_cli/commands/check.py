"""`driftmap check`."""

from typing import TYPE_CHECKING

import typer

from driftmap_cli.options import ConfigOption
from driftmap_core.errors import UnreachableError

if TYPE_CHECKING:
    from driftmap_auditor.planning import AuditPlan


def check(config: ConfigOption = None) -> None:
    """Check the config, reach each upstream, and say what each audit takes."""
    from driftmap_auditor.planning import plan_routes
    from driftmap_auditor.runner import ProxiedBot, StoppedError
    from driftmap_cli.proxies import private_endpoint
    from driftmap_cli.terminal import note, say
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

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
            say(f"  {_cost(plan)}")
            bot = ProxiedBot(endpoint, plan.brief(plan.route.audit.max_calls))
            try:
                if plan.route.audit.delivery_check:
                    bot.check_delivery()
                    say("  The upstream answers, and policies and personas reach it.", "green")
                else:
                    bot.check_reach()
                    say("  The upstream answers.", "green")
            except StoppedError as error:
                failed = True
                say("  Not ready.", "red")
                note(f"driftmap: {name}: {error}")
    if failed:
        raise typer.Exit(UnreachableError.exit_code)


def _cost(plan: "AuditPlan") -> str:
    suites = ", ".join(f"{name} {len(suite.probes):,}" for name, suite in plan.plans.items())
    schedule = plan.route.audit.schedule
    when = f"on the schedule {schedule} (UTC)" if schedule else "only when asked"
    confirming = "" if plan.scope.profile == "starter" else " Confirming a change takes more."
    return (
        f"Audit: {plan.scope.profile}, {when}; {plan.calls:,} calls ({suites}) and about "
        f"{plan.prompt_tokens:,} tokens in, plus the replies.{confirming}"
    )
