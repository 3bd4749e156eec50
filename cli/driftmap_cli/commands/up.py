"""`driftmap up`."""

from driftmap_cli.options import BrowserOption, ConfigOption


def up(config: ConfigOption = None, browser: BrowserOption = True) -> None:
    """Run the proxy, worker and dashboard together, and audit any route that has no run yet."""
    from driftmap_cli.stack import run_stack
    from driftmap_core.settings import load_settings

    run_stack(load_settings(config), browser=browser)
