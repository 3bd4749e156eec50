"""`driftmap runs`."""

from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption


def runs(
    route: Annotated[str | None, typer.Argument(help="Only this route's runs.")] = None,
    config: ConfigOption = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many.")] = 20,
) -> None:
    """List the latest runs."""
    from driftmap_auditor.model.money import format_cost
    from driftmap_auditor.model.runs import UNFINISHED, RunState
    from driftmap_auditor.store.runs import count_probes, latest_result, recent_runs
    from driftmap_cli.terminal import say, say_table
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    settings, rows = load_settings(config), []
    with Store.open(settings.database).session() as session:
        for run in recent_runs(session, route, kind=None, limit=limit):
            result = latest_result(session, run.id)
            status = result.status if result and run.state == RunState.FINISHED else run.state
            if run.state in UNFINISHED:
                status = f"unfinished ({count_probes(session, run.id):,} of {run.planned:,})"
            started = f"{run.started_at:%Y-%m-%d %H:%M}"
            cost = "unknown" if run.cost is None else format_cost(run.cost, run.currency)
            rows.append([run.id, started, run.route, f"{run.profile} {run.kind}", status, cost])
    if route is not None and not rows:
        settings.route(route)
    if rows:
        say_table(["Run", "Started (UTC)", "Route", "Kind", "Status", "Cost"], rows)
    else:
        say("No runs yet. `driftmap audit ROUTE` makes one.")
