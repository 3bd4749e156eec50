"""`driftmap dashboard`."""

from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption


def dashboard(
    config: ConfigOption = None,
    child: Annotated[bool, typer.Option("--child", hidden=True)] = False,
    simulated: Annotated[bool, typer.Option("--simulated", hidden=True)] = False,
) -> None:
    """Run the dashboard alone."""
    from driftmap_core.settings import load_settings

    settings = load_settings(config)
    settings.dashboard.require_access_choice()

    from driftmap_dashboard.server import serve

    serve(settings, child=child, simulated=simulated)
