"""`driftmap reread`."""

from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption


def reread(
    run: Annotated[str | None, typer.Argument(help="A run's id. Default: every run.")] = None,
    config: ConfigOption = None,
    route: Annotated[str | None, typer.Option(help="Only this route's runs.")] = None,
) -> None:
    """Read stored replies again with this version's readers. Makes no call."""
    from driftmap_auditor.pipeline import rereading
    from driftmap_auditor.store.runs import find_run
    from driftmap_cli.terminal import say
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    settings = load_settings(config)
    store = Store.open(settings.database)
    with store.session() as session:
        chosen = [find_run(session, run)] if run else rereading.rereadable(session, route)
    if route is not None and not chosen:
        settings.route(route)
    revised = 0
    for each in chosen:
        if changed := rereading.reread(store, settings, each):
            revised += 1
            say(f"Run {each.id}: {changed:,} readings changed.")
    say(f"Runs read: {len(chosen):,}. Given a new revision, beside the old one: {revised:,}.")
