"""`driftmap compare`."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from driftmap_cli.options import ConfigOption, JsonOption
from driftmap_core.errors import ConfigError

if TYPE_CHECKING:
    from sqlmodel import Session

    from driftmap_auditor.present.comparing import Side
    from driftmap_core.settings import Settings


def compare(
    routes: Annotated[list[str], typer.Argument(metavar="ROUTE...", help="Routes, or runs' ids.")],
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the latest results of several routes side by side."""
    from driftmap_auditor.present import comparing
    from driftmap_cli.terminal import say_json
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    settings = load_settings(config)
    with Store.open(settings.database).session() as session:
        sides = [_side(session, settings, name) for name in routes]
        comparing.require_one_scale(session, sides)
        if as_json:
            columns = [{"name": side.name, **_run_details(side)} for side in sides]
            rows = [row.to_json() for row in comparing.rows(session, sides)]
            say_json({"sides": columns, "rows": rows, "cautions": comparing.cautions(sides)})
        else:
            _say_comparison(session, sides)


def _side(session: "Session", settings: "Settings", name: str) -> "Side":
    from driftmap_auditor.present import comparing
    from driftmap_auditor.store.runs import find_run

    if side := comparing.route_side(session, name):
        return side
    try:
        run = None if name in settings.routes else find_run(session, name)
    except ConfigError:
        settings.route(name)
        raise
    if run is None:
        raise ConfigError(f"`{name}` has no finished audit yet; run `driftmap audit {name}`")
    return comparing.run_side(session, run)


def _run_details(side: "Side") -> dict[str, str]:
    run, result = side.latest
    return {
        "audited": f"{run.started_at:%Y-%m-%d %H:%M} UTC",
        "status": result.status,
        "profile": run.profile,
        "model": result.model or "",
        "policy": run.policy,
        "run": run.id,
    }


def _say_comparison(session: "Session", sides: Sequence["Side"]) -> None:
    from driftmap_auditor.present import comparing
    from driftmap_auditor.suites import suite_title
    from driftmap_cli.terminal import say, say_table

    names, details = [side.name for side in sides], [_run_details(side) for side in sides]
    say_table(["", *names], [[key.title(), *(f[key] for f in details)] for key in details[0]])
    for suite, rows in groupby(comparing.rows(session, sides), key=lambda row: row.suite):
        say()
        say_table([suite_title(suite), *names], [[row.label, *row.cells] for row in rows])
    say("\nBrackets hold 95% intervals. Figures whose intervals overlap may not really differ.")
    for caution in comparing.cautions(sides):
        say(caution, "yellow")
    for name, other in zip(names[1:], details[1:], strict=True):
        if lines := comparing.policy_difference(session, details[0]["policy"], other["policy"]):
            say(f"\nPolicy of {names[0]} (-) against {name} (+)", "bold")
            say("\n".join(lines))
