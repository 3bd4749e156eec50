"""The proxy, worker and dashboard as children of one process, which reports on their audits."""

import os
import signal
import socket
import sys
import time
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from urllib.parse import urlsplit

from sqlmodel import col, or_, select

from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import UNFINISHED, RunKind, RunState
from driftmap_auditor.plan.audits import plan_routes
from driftmap_auditor.store import runs
from driftmap_cli import proxies
from driftmap_cli.children import Child, child
from driftmap_cli.outcome import say_result
from driftmap_cli.terminal import note, progress_bar
from driftmap_core.clock import new_id, now
from driftmap_core.settings import Settings
from driftmap_core.sockets import bind
from driftmap_core.store import Store, StoreUnavailableError
from driftmap_core.store.tables.runs import Run

POLL_SECONDS = 0.5


def run_stack(settings: Settings, *, browser: bool) -> None:
    """Until Ctrl-C, SIGTERM, or the failure of a child."""
    settings.dashboard.require_access_choice()
    with ExitStack() as ports:
        for address in (settings.listen, settings.dashboard.listen, settings.worker.listen):
            if address:
                ports.enter_context(bind(address))
    store, started = Store.open(settings.database), now()
    plan_routes(settings, store)
    # Children stop in the reverse of this order, so the worker never loses its proxy.
    with until_stopped() as stack:
        env = {proxies.KEY_VARIABLE: settings.audit_key or proxies.new_audit_key()}
        proxy = stack.enter_context(child("serve", settings.path, env=env))
        dashboard = stack.enter_context(child("dashboard", settings.path))
        env[proxies.URL_VARIABLE] = f"{proxy.first_line()}/v1"
        worker = stack.enter_context(child("worker", settings.path, "--first-audits", env=env))
        note(f"Proxy:     {env[proxies.URL_VARIABLE]}")
        announce_dashboard(settings, dashboard, browser=browser)
        _follow_audits(store, started, [proxy, worker, dashboard])


@contextmanager
def until_stopped() -> Iterator[ExitStack]:
    """Ctrl-C or SIGTERM ends the block, and closes what was entered on the stack."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as stack:
        try:
            yield stack
        except KeyboardInterrupt:
            note("Stopping…")


def announce_dashboard(settings: Settings, dashboard: Child, *, browser: bool) -> None:
    while not _dashboard_is_listening(settings):
        dashboard.require_running()
        time.sleep(0.1)
    note(f"Dashboard: {settings.dashboard.public_url}\nCtrl-C stops everything.")
    # With no desktop, `webbrowser` would start a text browser on top of our own output.
    desktop = sys.platform == "darwin" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if browser and desktop:
        webbrowser.open(settings.dashboard.public_url)


def _dashboard_is_listening(settings: Settings) -> bool:
    url = urlsplit(settings.dashboard.listen.url)
    with suppress(OSError), socket.create_connection((url.hostname, url.port or 80), timeout=1):
        return True
    return False


def _follow_audits(store: Store, since: datetime, children: Sequence[Child]) -> None:
    """A progress bar for each audit in turn, then its result."""
    shown: set[str] = set()
    # Ids sort by time. These two conditions have an index, which `updated_at` lacks.
    recent = or_(col(Run.id) >= new_id(since)[:13], col(Run.state).in_(UNFINISHED))
    query = select(Run).where(recent, Run.kind == RunKind.AUDIT, Run.updated_at >= since)
    while True:
        _wait_and_check(children)
        with suppress(StoreUnavailableError):
            with store.session() as session:
                active = session.exec(query.order_by(col(Run.started_at))).all()
            for run in active:
                if run.id not in shown:
                    _follow(store, run, children)
                    shown.add(run.id)


def _follow(store: Store, run: Run, children: Sequence[Child]) -> None:
    with progress_bar(f"Auditing {run.route}") as progress:
        while run.state == RunState.RUNNING:
            _wait_and_check(children)
            with store.session() as session:
                run = session.get_one(Run, run.id)
                progress(runs.count_probes(session, run.id), run.planned)
    with store.session() as session:
        result = runs.latest_result(session, run.id)
    if run.state == RunState.ABANDONED:
        note(f"Left an audit of {run.route} unscored: {run.error}.")
    elif result:
        say_result(RunResult.from_json(result.body))


def _wait_and_check(children: Sequence[Child]) -> None:
    time.sleep(POLL_SECONDS)
    for each in children:
        each.require_running()
