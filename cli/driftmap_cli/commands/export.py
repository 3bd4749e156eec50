"""`driftmap export`."""

import json
from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption


def export(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or one end of it.")],
    config: ConfigOption = None,
) -> None:
    """Print a run's probes and raw replies, as JSON Lines."""
    from driftmap_auditor.store.runs import export_probes, find_run
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    with Store.open(load_settings(config).database).session() as session:
        for line in export_probes(session, find_run(session, run)):
            print(json.dumps(line))
