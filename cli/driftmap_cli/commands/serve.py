"""`driftmap serve`."""

from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption
from driftmap_core.errors import ConfigError


def serve(
    config: ConfigOption = None,
    workers: Annotated[
        int, typer.Option(min=1, max=256, help="Processes that share the port.")
    ] = 1,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="In place of the config's `listen`.")
    ] = None,
    child: Annotated[bool, typer.Option("--child", hidden=True)] = False,
    private: Annotated[bool, typer.Option("--private", hidden=True)] = False,
    route: Annotated[list[str] | None, typer.Option(hidden=True)] = None,
) -> None:
    """Run the proxy alone."""
    from driftmap_core.settings import config_path
    from driftmap_core.settings.values import Address
    from driftmap_proxy import server
    from driftmap_proxy.server.options import Options

    try:
        address = Address.parse(listen) if listen else None
    except ValueError as error:
        raise ConfigError(f"--listen {error}") from None
    server.serve(Options(config_path(config), address, workers, child, private, tuple(route or ())))
