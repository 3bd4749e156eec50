"""`driftmap sentinel`."""

from typing import TYPE_CHECKING, Annotated

import typer

from driftmap_cli.deciding import decider
from driftmap_cli.options import ByOption, ConfigOption, JsonOption, RouteArgument
from driftmap_core.errors import ConfigError

if TYPE_CHECKING:
    from driftmap_core.settings import Settings
    from driftmap_core.store import Store
    from driftmap_core.store.tables.sentinel import SentinelCheck


def sentinel(
    route: RouteArgument,
    config: ConfigOption = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Make no check: learn the bot afresh from the next.")
    ] = False,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="With --accept: why.")] = None,
    by: ByOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check now whether the model has changed. Exits 1 if so, and 3 if it could not measure."""
    if accept and not reason:
        raise ConfigError("say why the change is acceptable, with --reason TEXT")
    if not accept and (reason or by):
        raise ConfigError("--reason and --by go with --accept")

    from driftmap_auditor import alerts
    from driftmap_auditor.pipeline.sentinel import relearn
    from driftmap_cli.sentinel_output import EXIT_CODES, check_json, say_check
    from driftmap_cli.terminal import say, say_json
    from driftmap_core.clock import now
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    settings = load_settings(config)
    settings.route(route)
    store = Store.open(settings.database)
    if accept:
        with store.transaction(exclusive=f"route {route}") as session:
            relearn(session, settings, route, reason=reason or "", by=decider(by), at=now())
        alerts.deliver(store, settings)
        if as_json:
            say_json({"route": route, "status": "learning", "calls": 0})
        else:
            say(f"The sentinel learns `{route}` afresh, from its next check.")
        return
    check = _check(settings, store, route)
    try:
        say_json(check_json(check)) if as_json else say_check(check)
    finally:  # also where nobody reads the result
        alerts.deliver(store, settings)
    raise typer.Exit(EXIT_CODES[check.status])


def _check(settings: "Settings", store: "Store", route: str) -> "SentinelCheck":
    from driftmap_auditor.ask import ProxiedBot
    from driftmap_auditor.pipeline.sentinel import SentinelChecker, lock_name
    from driftmap_auditor.plan.sentinel import plan_sentinel
    from driftmap_cli.proxies import audit_endpoint

    plan = plan_sentinel(settings, route)
    with audit_endpoint(settings, [route]) as endpoint, store.lock(lock_name(route)):
        checker = SentinelChecker(settings, store, lambda options: ProxiedBot(endpoint, options))
        return checker.check(plan)
