"""`driftmap audit`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from driftmap_cli.options import (
    ConfigOption,
    CountryOption,
    JsonOption,
    ProfileOption,
    RouteArgument,
    SuiteOption,
)
from driftmap_cli.runtime import configure_for_one_job
from driftmap_core.errors import ConfigError


def audit(
    context: typer.Context,
    route: RouteArgument,
    config: ConfigOption = None,
    suite: SuiteOption = None,
    country: CountryOption = None,
    profile: ProfileOption = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the route's last unfinished audit.")
    ] = False,
    trial: Annotated[
        bool,
        typer.Option(
            "--trial",
            help="For CI: audit this config through a private proxy, with no alert or baseline.",
        ),
    ] = False,
    against: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="With --trial: a file from `baseline --export`."),
    ] = None,
    detail: Annotated[bool, typer.Option("--detail", help="Print every table.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Audit a route and its rollout. Exits 1 on drift or a breach, 3 if it could not measure."""
    if against and not trial:
        raise ConfigError("--against goes with --trial")
    if resume and trial:
        raise ConfigError("a trial cannot be resumed; run it again without --resume")
    if resume and (suite or country or profile):
        raise ConfigError("--resume keeps the run's suites, countries and profile; leave them out")
    configure_for_one_job()
    gc.disable()  # importing and planning leave almost no garbage

    from driftmap_cli.proxies import starting_endpoint
    from driftmap_core.settings import load_settings

    settings = load_settings(config)
    settings.route(route)
    # A private proxy starts while the auditor is imported.
    proxy_ready = context.with_resource(starting_endpoint(settings, [route], private=trial))

    from driftmap_auditor import alerts
    from driftmap_auditor.ask import ProxiedBot
    from driftmap_auditor.compare.baselines.files import parse_baseline
    from driftmap_auditor.model.results import RunResult
    from driftmap_auditor.model.runs import RunKind
    from driftmap_auditor.pipeline.audit import Auditor
    from driftmap_auditor.plan.audits import Request
    from driftmap_cli.outcome import exit_code, say_result
    from driftmap_cli.terminal import note, progress_bar, say_json
    from driftmap_core.store import Store

    if against:
        parse_baseline(against)  # or a wrong file would leave a run behind
    store = Store.open(settings.database)
    context.call_on_close(store.close)
    request = Request(
        route,
        suite or (),
        country or (),
        profile,
        RunKind.TRIAL if trial else RunKind.AUDIT,
        against=against,
    )
    endpoint = proxy_ready()
    auditor = Auditor(settings, store, lambda run_options: ProxiedBot(endpoint, run_options))
    run, plan = (auditor.unfinished(route), None) if resume else auditor.begin_planned(request)
    gc.freeze()
    gc.enable()
    try:
        with progress_bar(f"Auditing {route}") as progress:
            result = auditor.carry_out(run.id, against=against, progress=progress, plan=plan)
    except KeyboardInterrupt:
        hint = "" if trial else " Add --resume to continue."
        note(f"Stopped. The answers so far are kept, in run {run.id}.{hint}")
        raise
    outcome = RunResult.from_json(result.body)
    try:
        if as_json:
            say_json(result.body)
        else:
            say_result(outcome, detail=detail)
        for finding in outcome.findings:
            if finding.suite is None:
                note(f"driftmap: {finding.summary}")
    finally:  # also where nobody reads the result
        if not trial:
            alerts.deliver(store, settings)
    raise typer.Exit(exit_code(outcome))
