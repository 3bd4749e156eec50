"""Compare: two routes, or two runs, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from markupsafe import Markup

from driftmap_auditor.model.figures import Linked, axis_title, digits_of
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.present import comparing
from driftmap_auditor.present.charts.sides import side_by_side
from driftmap_auditor.present.comparing import Row, Side
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views import sides as differences
from driftmap_auditor.present.views.audits import RunSummary
from driftmap_auditor.present.views.words import moment, policy_name
from driftmap_auditor.suites import suite_title
from driftmap_core.store.tables.runs import Run
from driftmap_dashboard import addresses, controls
from driftmap_dashboard.dots import dot_plot
from driftmap_dashboard.markup import (
    Content,
    address,
    difference,
    grid,
    heading,
    headline,
    notice,
    prose,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import newer_audit
from driftmap_dashboard.replies import with_link
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import page_of, probes_address

NAMES = ("A", "B")
MAIN = "main-figures"  # no suite's name has a hyphen


def draw(ctx: PageContext) -> None:
    show(tag("p", "Compare", css="page"))
    sides = _choose(ctx)
    if sides is None:
        show(
            headline("There are not yet two results to compare."),
            quiet("Audit a route a second time, or audit another route."),
        )
        return
    comparing.require_one_scale(ctx.session, sides)
    rows = comparing.rows(ctx.session, sides)
    show(
        headline(differences.headline(rows)),
        quiet(
            "A figure clearly differs where its two likely ranges (95%), shown as bars or in "
            "brackets, do not overlap. Only an alert confirms drift."
        ),
        (notice(prose(caution), tone="warn") for caution in comparing.cautions(sides)),
        _newer(ctx, max(sides, key=lambda side: side.latest[0].started_at)),
    )
    suites = {row.suite: suite_title(row.suite) for row in rows}
    if (view := controls.switch("View", "view", {MAIN: "Main figures"} | suites)) == MAIN:
        show(_picture(ctx, sides, rows))
    else:
        show(_table(ctx, sides, [row for row in rows if row.suite == view]))
    _conditions(ctx, sides)


def _choose(ctx: PageContext) -> list[Side] | None:
    """By default a route's last audit against its own before or, with no other, another route's."""
    session = ctx.session
    routes = audits.routes_with(session, RunKind.AUDIT, RunKind.TRIAL)
    if not routes:
        controls.named_run(ctx)
        return None
    sides: list[Side] = []
    comparable = cache(partial(audits.comparable, session))
    with controls.toolbar():
        for name, route_key, run_key in (("A", "route", "run"), ("B", "against", "other")):
            controls.named_run(ctx, run_key, route_key)
            taken = sides[0].latest[0] if sides else None
            default = (
                _rival(taken.route, routes, comparable(taken.route))
                if taken
                else controls.last_route()
            )
            options = {route: route for route in routes}
            route = controls.choose(
                f"Route {name}", route_key, options, default=default, clears=(run_key,), width=200
            )
            offered = comparable(route)
            names = {each.id: each.name for each in offered}
            if taken:
                fresh = next((key for key in names if key != taken.id), None)
            else:
                fresh = controls.current_run(offered, offered[0]).id
            run_id = controls.choose(f"Run {name}", run_key, names, default=fresh, width=235)
            if len(routes) == len(offered) == 1:
                return None
            addresses.pin(route_key, route)
            addresses.pin(run_key, run_id)
            sides.append(comparing.run_side(session, session.get_one(Run, run_id)))
    return [replace(side, name=n) for side, n in zip(sides, NAMES, strict=True)]


def _rival(route: str, routes: Sequence[str], own_runs: Sequence[RunSummary]) -> str:
    return (
        route if len(own_runs) > 1 else next((other for other in routes if other != route), route)
    )


def _newer(ctx: PageContext, side: Side) -> Markup | None:
    run = side.latest[0]
    latest, own = (
        audits.list_runs(ctx.session, run.route, limit=1),
        audits.find_run(ctx.session, run.id),
    )
    return newer_audit(own, latest, lambda run_id: address("runs", run=run_id)) if own else None


def _picture(ctx: PageContext, sides: Sequence[Side], rows: Sequence[Row]) -> Iterator[Content]:
    drawn, names = differences.rows_to_draw(rows), differences.names(sides)
    links = [partial(probes_address, side.latest[0].id) for side in sides]
    units = [(row, row.figures[0].unit) for row in drawn if row.figures[0]]
    for unit in dict.fromkeys(unit for _, unit in units):
        alike = [row for row, own in units if own == unit]
        yield dot_plot(ctx, side_by_side(alike, names, axis_title(unit), digits_of(unit), links))
    yield (quiet(page_of(suite).about) for suite in dict.fromkeys(row.suite for row in drawn))


def _conditions(ctx: PageContext, sides: Sequence[Side]) -> None:
    latest = [side.latest for side in sides]
    facts = {
        "Route": [run.route for run, _ in latest],
        "Run": [f"{run.kind}, {moment(run.started_at)}" for run, _ in latest],
        "Profile": [run.profile for run, _ in latest],
        "Policy": [policy_name(run.policy).removeprefix("policy ") for run, _ in latest],
        "Model": [result.model or "not reported" for _, result in latest],
    }
    lines = comparing.policy_difference(ctx.session, *(run.policy for run, _ in latest))
    show(
        heading("How each was run"),
        grid(["", *NAMES], ([name, *values] for name, values in facts.items())),
        quiet("Lines with − are only in A's policy, and lines with + only in B's.")
        + difference(lines)
        if lines
        else quiet("Their policies say the same."),
    )


def _verdict(row: Row) -> Content:
    if not all(figure and figure.low is not None for figure in row.figures):
        return "cannot tell"
    return tag("b", "yes") if differences.lie_apart(row) else "no"


def _table(ctx: PageContext, sides: Sequence[Side], rows: Sequence[Row]) -> Content:
    """Of one suite."""

    def cells(row: Row) -> list[Content]:
        linked = [
            with_link(ctx, Linked(cell or "–", figure.probes if figure else None), address_of)
            for cell, figure, side in zip(row.cells, row.figures, sides, strict=True)
            for address_of in [partial(probes_address, side.latest[0].id, row.suite)]
        ]
        return [row.label, *linked, _verdict(row)]

    columns = ["Figure", *differences.names(sides), "Clearly differs"]
    return [grid(columns, map(cells, rows)), quiet(page_of(rows[0].suite).about)]
