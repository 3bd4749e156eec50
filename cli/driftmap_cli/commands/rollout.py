"""`driftmap rollout`."""

from typing import Annotated

import typer

from driftmap_cli.deciding import decider
from driftmap_cli.options import ByOption, ConfigOption, JsonOption, RouteArgument
from driftmap_core.errors import ConfigError


def rollout(
    route: RouteArgument,
    config: ConfigOption = None,
    halt: Annotated[bool, typer.Option("--halt", help="Take all users off the candidate.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="End a halt.")] = False,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With --halt or --resume: why.")
    ] = None,
    by: ByOption = None,
    detail: Annotated[
        bool, typer.Option("--detail", help="Print every figure, and every country's traffic.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show both sides of a route's rollout, or halt or resume it."""
    if halt and resume:
        raise ConfigError("give --halt or --resume, not both")
    if (halt or resume) and not reason:
        raise ConfigError("say why, with --reason TEXT")
    if not (halt or resume) and (reason or by):
        raise ConfigError("--reason and --by go with --halt or --resume")

    from contextlib import closing

    from driftmap_auditor import alerts
    from driftmap_auditor.pipeline import halting
    from driftmap_auditor.present.views.rollout import rollout_view
    from driftmap_cli.rollout_output import say_rollout
    from driftmap_cli.terminal import say, say_json
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    settings = load_settings(config)
    if settings.route(route).rollout is None:
        raise halting.no_rollout(route)
    with closing(Store.open(settings.database)) as store:
        if reason:
            decide = halting.halt if halt else halting.resume
            with store.transaction() as session:
                decide(session, settings, route, by=decider(by), reason=reason)
            alerts.deliver(store, settings)
        with store.session() as session:
            view = rollout_view(session, settings, route)
    assert view
    if as_json:
        say_json(view.to_json())
    elif reason:
        say(f"{view.status.summary} Proxies follow within seconds.")
    else:
        say_rollout(view, detail=detail)
