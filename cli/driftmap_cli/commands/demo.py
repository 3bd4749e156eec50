"""`driftmap demo`."""

import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from driftmap_cli.options import BrowserOption, ConfigOption


def demo(
    config: ConfigOption = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The dashboard's port.")] = 8501,
    browser: BrowserOption = True,
) -> None:
    """Open the dashboard over a simulated history. It reads no config and touches no store."""
    from driftmap_auditor.simulated.history import build_history
    from driftmap_cli.children import child
    from driftmap_cli.stack import announce_dashboard, until_stopped
    from driftmap_cli.terminal import progress_bar
    from driftmap_core.settings.values import Address
    from driftmap_core.sockets import bind

    bind(Address("127.0.0.1", port)).close()
    with until_stopped() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="driftmap-demo-")))
        with progress_bar("Simulating 90 days", "audits") as progress:
            settings = build_history(folder, port, progress)
        dashboard = stack.enter_context(child("dashboard", settings.path, "--simulated"))
        announce_dashboard(settings, dashboard, browser=browser)
        while True:
            time.sleep(1)
            dashboard.require_running()
