"""Compare: two routes, or two runs, side by side."""

from collections.abc import Sequence
from dataclasses import replace

from driftmap_auditor.present import comparing
from driftmap_auditor.present.charts.sides import side_by_side
from driftmap_auditor.present.comparing import Row, Side
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views import sides as differences
from driftmap_auditor.present.views.history import AXES
from driftmap_auditor.present.views.words import moment, policy_name, suite_title
from driftmap_core.store.tables.runs import Run
from driftmap_dashboard import controls
from driftmap_dashboard.markup import (
    difference,
    folded,
    grid,
    heading,
    headline,
    link,
    notice,
    prose,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import suite_address
from driftmap_dashboard.site import Visit

NAMES = ("A", "B")


def draw(visit: Visit) -> None:
    show(tag("p", "Compare", look="page"))
    sides = _choose(visit)
    if sides is None:
        show(
            headline("There are not yet two results to compare."),
            quiet("Audit a route a second time, or audit another route."),
        )
        return
    comparing.require_one_map(visit.session, sides)
    rows = comparing.rows(sides)
    show(
        headline(differences.finding(rows)),
        quiet("Clearly apart: their likely ranges do not overlap. Only an alert confirms drift."),
        (notice(prose(caution), tone="warn") for caution in comparing.cautions(sides)),
    )
    _picture(rows, differences.names(sides))
    _conditions(visit, sides)
    show(heading("All the figures", "In brackets, the likely range (95%)."), _tables(sides, rows))


def _choose(visit: Visit) -> list[Side] | None:
    """By default a route's last audit against another route's or, failing that, its own before."""
    session = visit.session
    routes = audits.routes_with(session, "audit", "trial")
    if not routes:
        return None
    sides: list[Side] = []
    with controls.toolbar():
        for name, route_key, run_key in (("A", "route", "run"), ("B", "against", "other")):
            if named := audits.entry(session, controls.wanted(run_key) or ""):
                controls.put(route_key, named.route)
            taken = sides[0].latest[0] if sides else None
            default = (
                next((r for r in routes if r != taken.route), None)
                if taken
                else controls.last_route()
            )
            options = {route: route for route in routes}
            route = controls.choose(
                f"Route {name}", route_key, options, default=default, clears=(run_key,), width=200
            )
            held = {e.id: e.name for e in audits.comparable(session, route)}
            fresh = next((key for key in held if not taken or key != taken.id), None)
            run_id = controls.choose(f"Run {name}", run_key, held, default=fresh, width=235)
            sides.append(comparing.run_side(session, session.get_one(Run, run_id)))
    alone = len(routes) == len(held) == 1
    return None if alone else [replace(side, name=n) for side, n in zip(sides, NAMES, strict=True)]


def _picture(rows: Sequence[Row], names: Sequence[str]) -> None:
    drawn = differences.telling(rows)
    for unit, title in AXES.items():
        alike = [row for row in drawn if row.figures[0] and row.figures[0].unit == unit]
        if alike:
            controls.draw(side_by_side(alike, names, title, 2 if unit == "map units" else 0))


def _conditions(visit: Visit, sides: Sequence[Side]) -> None:
    latest = [side.latest for side in sides]
    facts = {
        "Route": [run.route for run, _ in latest],
        "Run": [f"{run.kind}, {moment(run.started_at)}" for run, _ in latest],
        "Profile": [run.profile for run, _ in latest],
        "Policy": [policy_name(run.policy).removeprefix("policy ") for run, _ in latest],
        "Model": [result.model or "not reported" for _, result in latest],
    }
    lines = comparing.policy_difference(visit.session, *(run.policy for run, _ in latest))
    show(
        heading("What differs between them"),
        grid(["", *NAMES], ([name, *values] for name, values in facts.items())),
        quiet("Lines with − are only in A's policy, and lines with + only in B's.")
        + difference(lines)
        if lines
        else quiet("Their policies say the same."),
    )


def _tables(sides: Sequence[Side], rows: Sequence[Row]) -> list[str]:
    def cells(row: Row) -> list[str]:
        linked = [
            link(cell, suite_address(row.suite, run=side.latest[0].id), "subtle") if cell else "–"
            for cell, side in zip(row.cells, sides, strict=True)
        ]
        return [row.label, *linked, tag("b", "apart") if differences.lie_apart(row) else ""]

    return [
        folded(
            suite_title(suite), grid(["", *NAMES, ""], (cells(r) for r in rows if r.suite == suite))
        )
        for suite in dict.fromkeys(row.suite for row in rows)
    ]
