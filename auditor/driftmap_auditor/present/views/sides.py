"""Two routes or runs side by side: where they differ."""

from collections.abc import Sequence

from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present.comparing import Row, Side

MAX_DRAWN = 6


def lie_apart(row: Row) -> bool:
    """Whether some two sides' 95% intervals have nothing in common."""
    lows = [figure.low for figure in row.figures if figure and figure.low is not None]
    highs = [figure.high for figure in row.figures if figure and figure.high is not None]
    return bool(lows) and max(lows) > min(highs)


def shared(rows: Sequence[Row]) -> list[Row]:
    """The figures that every side has."""
    return [row for row in rows if all(f and f.value is not None for f in row.figures)]


def rows_to_draw(rows: Sequence[Row]) -> list[Row]:
    """The few worth drawing: those that lie apart or, with none, the headline figures."""
    common = shared(rows)
    common.sort(key=lambda row: any(f and f.detail for f in row.figures))
    apart = [row for row in common if lie_apart(row)]
    return (apart or [row for row in common if row.subject is None])[:MAX_DRAWN]


def names(sides: Sequence[Side]) -> list[str]:
    """Each side's letter, and what tells it from the others."""
    runs = [side.latest[0] for side in sides]
    one_route = len({run.route for run in runs}) == 1
    return [
        f"{side.name}: {day(run.started_at) if one_route else run.route}"
        for side, run in zip(sides, runs, strict=True)
    ]


def headline(rows: Sequence[Row]) -> str:
    common = shared(rows)
    if not common:
        return "These two have no figure in common."
    figures = counted(len(common), "figure")
    if apart := sum(map(lie_apart, common)):
        return f"The two lie clearly apart on {apart} of the {figures} that they share."
    return f"The two lie clearly apart on none of the {figures} that they share."
