"""Live traffic over a period, whole and by group."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from driftmap_auditor.model.figures import Tile
from driftmap_auditor.model.words import counted, country_name
from driftmap_auditor.present.views.words import with_versions
from driftmap_auditor.store.coverage import Coverage
from driftmap_core.store import Store
from driftmap_core.store.traffic import Group, Totals, breakdown

MAX_ROWS = 25


@dataclass(frozen=True)
class Traffic:
    days: int
    whole: Totals
    step: timedelta
    steps: list[Totals]
    """Step by step; one without a chat has no entry."""
    groups: list[tuple[str, Totals]]
    """The busiest, by name."""
    more_groups: int

    @property
    def headline(self) -> str:
        whole, period = self.whole, "24 hours" if self.days == 1 else f"{self.days} days"
        failed = f"{error_rate(whole)} failed" if whole.errors else "none failed"
        speed = f", and a typical reply took {duration(whole.p50_ms)}" if whole.p50_ms else ""
        return f"Of {counted(whole.requests, 'chat')} in the last {period}, {failed}{speed}."

    @property
    def figures(self) -> list[Tile]:
        whole = self.whole
        tokens = f"{whole.input_tokens:,} tokens in, {whole.output_tokens:,} out"
        return [
            ("Chats", f"{whole.requests:,}", tokens),
            ("Failed", error_rate(whole), counted(whole.errors, "chat")),
            (
                "Typical reply",
                duration(whole.p50_ms),
                f"1 in 20 took over {duration(whole.p95_ms)}",
            ),
        ]


def live_traffic(
    store: Store, route: str | None, days: int, by: Group, now: datetime
) -> Traffic | None:
    every: Literal["hour", "day"] = "hour" if days <= 7 else "day"
    if not (found := breakdown(store, now - timedelta(days=days), route, every, by)):
        return None
    whole, steps, groups = found
    return Traffic(
        days,
        whole,
        timedelta(hours=1 if every == "hour" else 24),
        steps,
        [(_name(by, getattr(total, by)), total) for total in groups[:MAX_ROWS]],
        max(len(groups) - MAX_ROWS, 0),
    )


def largest_gap(covered: Coverage) -> str:
    """Named by just what no audit has measured."""
    if not covered.gaps:
        return ""
    gap = covered.gaps[0]
    names = [_missed(field, getattr(gap.group, field)) for field in gap.unaudited]
    said = f"{', '.join(names)} ({gap.percent:.0f}% of chats)" if names else gap.summary
    return with_versions(said)


def _missed(field: str, value: str) -> str:
    if value in ("", "none"):
        return f"no known {field}" if field == "country" else f"no {field}"
    return country_name(value) if field == "country" else f"{field} {value}"


def _name(by: Group, value: str) -> str:
    if by == "country":
        return country_name(value) or "Unknown"
    return f"No {by}" if value in ("", "none") else with_versions(value)


def error_rate(total: Totals) -> str:
    rate = 100 * total.errors / total.requests
    return "under 0.1%" if 0 < rate < 0.1 else f"{rate:.1f}%"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "–"
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"
