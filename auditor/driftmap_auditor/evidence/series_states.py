"""Verifies a route's `series` rows, which are mutable.

Each entry that changes the rows holds their digest before and after. With only the second, the
next audit would sign any edit made to them in between.
"""

from collections import defaultdict
from collections.abc import Iterator

import sqlalchemy as sa
from sqlmodel import Session, select

from driftmap_auditor.evidence.links import Entry
from driftmap_auditor.evidence.parts import UNREADABLE, table
from driftmap_auditor.evidence.seals import Part
from driftmap_core.store.tables.drift import Series

COLUMNS = (  # part of format 1
    *("id", "kind", "suite", "label", "unit", "arm", "country", "profile", "routine"),
    *("baseline", "standing", "answered", "seen_at"),
)
_NO_ROWS = Part(COLUMNS, 1, []).seal["digest"]


def series_digest(session: Session, route: str) -> str:
    source = table("series")
    query = sa.select(*(source.c[name] for name in COLUMNS)).where(source.c.route == route)
    rows = list(map(tuple, session.connection().execute(query)))
    return str(Part(COLUMNS, 1, rows).seal["digest"])


class SeriesVerifier:
    """Checks the series digests of the chain's intact entries, given in order."""

    def __init__(self) -> None:
        self._sealed: dict[str, str] = defaultdict(lambda: _NO_ROWS)
        self._mismatches: dict[str, list[int]] = defaultdict(list)

    def check_entry(self, entry: Entry) -> None:
        if change := entry["seal"].get("series"):
            route = entry["route"]
            if change["before"] != self._sealed[route]:
                self._mismatches[route].append(entry["number"])
            self._sealed[route] = change["after"]

    def faults(self, session: Session, route: str | None) -> Iterator[str]:
        stored = select(Series.route).distinct()
        for name in [route] if route else sorted({*session.exec(stored), *self._sealed}, key=str):
            fault = f"route {name}: its baselines or standing findings (`series`) were changed"
            yield from (f"{fault} before chain entry {number}" for number in self._mismatches[name])
            if not self._is_as_sealed(session, name):
                yield fault

    def _is_as_sealed(self, session: Session, route: str) -> bool:
        try:
            return series_digest(session, route) == self._sealed[route]
        except UNREADABLE:
            return False
