"""`driftmap worker`."""

import os
import signal
import sys
import threading
from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption


def worker(
    config: ConfigOption = None,
    child: Annotated[bool, typer.Option("--child", hidden=True)] = False,
    first_audits: Annotated[
        bool,
        typer.Option("--first-audits", help="Audit at once each route with `audit:` and no run."),
    ] = False,
) -> None:
    """Run scheduled audits and send alerts."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    from driftmap_auditor.worker.config import ConfigReloader
    from driftmap_core.logs import configure_logging
    from driftmap_core.sockets import when_parent_exits

    configure_logging(plain=child or sys.stderr.isatty())
    if child:
        when_parent_exits(stop.set)
    reloader = ConfigReloader(config)

    from driftmap_auditor.worker.process import Worker
    from driftmap_cli.proxies import audit_endpoint

    Worker(reloader, audit_endpoint, stop, first_audits=first_audits).run()
    # Python would wait for DBOS's threads, which wait for a database that is down without end.
    os._exit(0)
