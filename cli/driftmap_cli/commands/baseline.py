"""`driftmap baseline`."""

from pathlib import Path
from typing import Annotated

import typer

from driftmap_cli.deciding import decider
from driftmap_cli.options import ByOption, ConfigOption, CountryOption, RouteArgument, SuiteOption
from driftmap_core.errors import ConfigError


def baseline(
    route: RouteArgument,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why the change is acceptable.")
    ] = None,
    run: Annotated[
        str | None, typer.Option("--run", help="Accept this run, not the latest conclusive one.")
    ] = None,
    suite: SuiteOption = None,
    country: CountryOption = None,
    by: ByOption = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Only write the baseline out, for `audit --against`."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Accept the latest conclusive run as the new normal."""
    from contextlib import closing

    from driftmap_auditor import alerts, compare
    from driftmap_auditor.pipeline.baselines import accept_baseline, chosen_scope
    from driftmap_core.files import write_text
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    if export and run:
        raise ConfigError("--export writes the baseline as it stands; accept --run first")
    if not export and not reason:
        raise ConfigError("say why the change is acceptable, with --reason TEXT")
    settings = load_settings(config)
    settings.route(route)
    suites, countries = chosen_scope(suite or (), country or ())
    with closing(Store.open(settings.database)) as store:
        if export:
            with store.session() as session:
                write_text(export, compare.export_baseline(session, route, suites, countries))
            typer.echo(f"Wrote the baseline of `{route}` to {export}; nothing was accepted.")
            return
        with store.transaction(exclusive=f"route {route}") as session:
            decision = accept_baseline(
                session,
                settings,
                route,
                reason=reason or "",
                by=decider(by),
                run_id=run,
                suites=suites,
                countries=countries,
            )
        alerts.deliver(store, settings)
        scope, settled = [*decision.details["suites"], *countries], decision.details["settled"]
        typer.echo(
            f"Run {decision.subject} starts the new baseline of `{route}` ({', '.join(scope)}), "
            f"which settles {len(settled)} finding{'' if len(settled) == 1 else 's'}. It is "
            f"provisional until {compare.FULL_BASELINE - 1} more audits have joined it."
        )
