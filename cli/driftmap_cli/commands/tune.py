"""`driftmap tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftmap_cli.options import (
    ConfigOption,
    CountryOption,
    JsonOption,
    ProfileOption,
    RouteArgument,
)
from driftmap_core.errors import ConfigError, UnreachableError

if TYPE_CHECKING:
    from driftmap_auditor.model.results import RunResult


def tune(
    route: RouteArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the tuned policy.")],
    config: ConfigOption = None,
    country: CountryOption = None,
    profile: ProfileOption = None,
    candidate: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A policy of your own to try as well. Repeatable."),
    ] = None,
    floor: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM=SCORE", help="Such as F118=4. Repeatable."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the best policy for each country, and write it to a file for review.

    After a crash or Ctrl-C, the same command goes on where it stopped.
    """
    from driftmap_auditor.ask import ProxiedBot
    from driftmap_auditor.model.results import RunResult
    from driftmap_auditor.pipeline.audit import Auditor
    from driftmap_auditor.plan.audits import Request, plan_audit
    from driftmap_auditor.tuning import tuner
    from driftmap_auditor.tuning.plan import objective_suite, plan_tuning
    from driftmap_auditor.tuning.search import FINALISTS
    from driftmap_cli.proxies import audit_endpoint
    from driftmap_cli.terminal import note, progress_bar, say_json
    from driftmap_core.files import write_text
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store
    from driftmap_policies import load_policy
    from driftmap_policies.policy import policy_path

    settings = load_settings(config)
    options, folder = settings.route(route).audit, settings.path.parent
    live = [policy_path(r.policy, folder) for r in settings.routes.values() if r.policy]
    if out.resolve() in [path.resolve() for path in (*live, settings.path)]:
        raise ConfigError(f"{out} is live, and tuning never deploys; write to another file")
    if out.is_dir() or not out.parent.is_dir():
        raise ConfigError(f"{out}: --out must name a file in a folder that exists")
    extra = [load_policy(name, folder) for name in options.tune.candidates]
    extra += map(load_policy, candidate or ())
    store = Store.open(settings.database)
    audit = plan_audit(settings, store, Request(route, [objective_suite()], country or (), profile))
    plan = plan_tuning(audit, extra, dict(map(_floor, floor or ())))
    most = min(plan.calls(guarded=FINALISTS), options.max_calls)
    note(f"Tuning takes about {plan.calls(guarded=1):,} calls, and never more than {most:,}.")

    with audit_endpoint(settings, [route]) as endpoint:
        auditor = Auditor(settings, store, lambda run_options: ProxiedBot(endpoint, run_options))
        run = tuner.begin(auditor, plan)
        if run.calls:
            note(f"Going on with run {run.id}, which has made {run.calls:,} of them.")
        with progress_bar(f"Tuning {route}") as progress:
            body = tuner.tune(auditor, plan, run.id, progress).body
    result = RunResult.from_json(body)
    if result.tuning is None:
        raise UnreachableError(result.findings[0].summary)
    write_text(out, result.tuning["policy"])
    if as_json:
        say_json(body)
    else:
        _say_tuning(result)
    note(f"Wrote {out}. To deploy it, review it and set `policy: {out}` on the route.")


def _floor(text: str) -> tuple[str, float]:
    item, _, score = text.partition("=")
    try:
        return item.strip(), float(score)
    except ValueError:
        raise ConfigError(f"--floor takes ITEM=SCORE, such as F118=4, not `{text}`") from None


def _say_tuning(result: "RunResult") -> None:
    from driftmap_cli.terminal import say

    for country in result.tuning["countries"]:
        say(country["summary"], "bold")
        for tried in country["candidates"]:
            if tried["dropped"]:
                say(f"  Dropped {tried['name']}: {tried['dropped']}.")
        say()
    for line in (result.tuning["summary"], *result.notes, f"{result.calls:,} calls."):
        say(line)
