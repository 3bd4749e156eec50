"""`driftmap report`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption
from driftmap_cli.runtime import configure_for_one_job
from driftmap_core.errors import ConfigError

EVERY_ROUTE = ["*"]


def _stand_in_for_routes(context: typer.Context, all_routes: bool) -> bool:
    """`--all` supplies the argument that is otherwise required."""
    if all_routes:
        context.default_map = {"route": EVERY_ROUTE}
    return all_routes


def report(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    route: Annotated[list[str], typer.Argument(metavar="ROUTE", help="One route, or several.")],
    all_routes: Annotated[
        bool,
        typer.Option(
            "--all",
            help="Instead of ROUTE: all routes of the config, and others active in the period.",
            callback=_stand_in_for_routes,
            is_eager=True,
        ),
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="The first day, in UTC. Default: the first audit."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day, in UTC. Default: today.")
    ] = None,
    whole_chain: Annotated[
        bool,
        typer.Option(
            "--whole-chain",
            help="Check and include every link of the chain, for `verify --head` with any head.",
        ),
    ] = False,
    bundle_format: Annotated[
        int,
        typer.Option(
            "--format",
            min=1,
            max=2,
            metavar="N",
            envvar="DRIFTMAP_BUNDLE_FORMAT",
            help="1 is the layout of release 0.1.0: one route, uncompressed, with the whole chain. "
            "Default: $DRIFTMAP_BUNDLE_FORMAT, else 2.",
            show_default=False,
        ),
    ] = 2,
    config: ConfigOption = None,
) -> None:
    """Write an evidence bundle: a report, the raw probes and a signed manifest."""
    configure_for_one_job()

    from driftmap_auditor.present.bundle.layout import REPORT
    from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
    from driftmap_auditor.present.report.period import Period
    from driftmap_cli.commands.verify import fail_on
    from driftmap_cli.terminal import progress_bar, say
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    if all_routes and route != EVERY_ROUTE:
        raise ConfigError("name one or more routes, or give --all, but not both")
    period = Period(_day("--since", since), _day("--until", until))
    order = BundleRequest(
        None if all_routes else route, period, format=bundle_format, whole_chain=whole_chain
    )
    settings = load_settings(config)
    with progress_bar("Writing", unit="runs") as progress:
        manifest = write_bundle(Store.open(settings.database), settings, order, out, progress)
    say(f"Wrote {out / REPORT}. Audits in the period: {manifest['audits']:,}.")
    if "route" not in manifest:
        say(f"Routes: {', '.join(manifest['routes'])}")
    say(f"Head: {manifest['head'] or 'none, for the record is empty'}")
    say(f"Signed by: {manifest['signer']}")
    fail_on(manifest["faults"], "the store differs from its signed record, and the report says so")


def _day(option: str, text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text.strip())
    except ValueError:
        raise ConfigError(f"{option} `{text}` should be a day written as YYYY-MM-DD") from None
