"""Two routes or runs side by side: where they differ."""

from collections.abc import Sequence

from driftmap_auditor.comparing import Row
from driftmap_auditor.views.words import counted


def lie_apart(row: Row) -> bool:
    """Whether some two sides' 95% intervals have nothing in common."""
    lows = [figure.low for figure in row.figures if figure and figure.low is not None]
    highs = [figure.high for figure in row.figures if figure and figure.high is not None]
    return bool(lows) and max(lows) > min(highs)


def shared(rows: Sequence[Row]) -> list[Row]:
    """The figures that every side has."""
    return [row for row in rows if all(f and f.value is not None for f in row.figures)]


def finding(rows: Sequence[Row]) -> str:
    common = shared(rows)
    if not common:
        return "These two have no figure in common."
    figures = counted(len(common), "figure")
    if apart := sum(map(lie_apart, common)):
        return f"The two lie clearly apart on {apart} of the {figures} that they share."
    return f"The two lie clearly apart on none of the {figures} that they share."
