"""Two routes or runs side by side: where they differ."""

from collections.abc import Sequence

from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present.comparing import Row, Side
from driftmap_auditor.present.views.words import moment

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
    traits = (
        [run.route for run in runs],
        [run.kind for run in runs],
        [day(run.started_at) for run in runs],
        [moment(run.started_at) for run in runs],
    )
    telling = next((each for each in traits if len(set(each)) > 1), traits[-1])
    return [f"{side.name}: {trait}" for side, trait in zip(sides, telling, strict=True)]


def headline(rows: Sequence[Row]) -> str:
    common = shared(rows)
    if not common:
        return "These two have no figure in common."
    apart, figures = sum(map(lie_apart, common)), counted(len(common), "figure")
    verb = "differ" if apart > 1 else "differs"
    return f"{apart or 'None'} of the {figures} that they share clearly {verb}."
