"""`driftmap check`."""

import typer

from driftmap_cli.options import ConfigOption, JsonOption
from driftmap_core.errors import ConfigError, UnreachableError


def check(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Check the config, reach each upstream, and say what watching it takes a month."""
    from driftmap_auditor.plan.audits import plan_routes
    from driftmap_auditor.suites import plugin_errors
    from driftmap_cli import checking
    from driftmap_cli.proxies import private_endpoint
    from driftmap_cli.terminal import note, say, say_json
    from driftmap_core.settings import load_settings
    from driftmap_core.settings.alerts import labelled
    from driftmap_core.store import Store

    settings = load_settings(config)
    store = Store.open(settings.database)
    plans = plan_routes(settings, store)
    checking.require_usable(settings, plans)
    reports = {}
    with private_endpoint(settings) as endpoint:
        if not as_json:
            say(f"{settings.path} is valid.")
        for name, report in checking.check_routes(settings, store, plans, endpoint):
            if report:
                reports[name] = report
            if not as_json:
                checking.say_route(name, report)
            if report and report.error:
                note(f"driftmap: {name}: {report.error}")
    warnings = [
        f"Alerts to `{label}` cannot be sent from here: {missing}"
        for label, channel in labelled(settings.alerts).items()
        if (missing := channel.missing())
    ]
    if as_json:
        routes = {name: report.to_json() for name, report in reports.items()}
        say_json({"routes": routes, "warnings": warnings})
    else:
        for warning in warnings:
            say(f"\n{warning}", "yellow")
    for fault in plugin_errors():
        note(f"driftmap: {fault}")
    if any(plan.unusable for plan in plans.values()):
        raise typer.Exit(ConfigError.exit_code)
    if any(report.error for report in reports.values()):
        raise typer.Exit(UnreachableError.exit_code)
