"""A route's rollouts in a period, from the signed runs and decisions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from driftmap_auditor.present.report.history import AuditRecord, History, Record
from driftmap_auditor.store.rollouts import version_of
from driftmap_core.store.tables.decisions import DecisionKind

ROLLOUT_DECISIONS = (DecisionKind.HALT, DecisionKind.RESUME, DecisionKind.PROMOTE)


@dataclass(frozen=True)
class Rollout:
    label: str
    """The candidate's `name@version`."""
    runs: Sequence[AuditRecord]
    decisions: Sequence[Record]
    """Those of the period, after any halt that stood at its start."""

    @property
    def halt(self) -> Record | None:
        """The one that stood at the end of the period."""
        return next(iter(standing_halts(self.decisions)), None)


def standing_halts(decisions: Iterable[Record]) -> list[Record]:
    """Those that no later decision about the same candidate ended."""
    last = {(d["route"], d["subject"]): d for d in _about_rollouts(decisions)}
    return [decision for decision in last.values() if decision["kind"] == DecisionKind.HALT]


def rollouts(history: History, start: datetime) -> list[Rollout]:
    made = _about_rollouts(history.rows["decisions"])
    decisions = standing_halts(d for d in made if d["decided_at"] < start)
    decisions += [d for d in made if d["decided_at"] >= start]
    runs = sorted(history.candidates, key=lambda run: run.at)
    labels = [*(d["details"]["candidate"] for d in decisions), *(r.result.policy for r in runs)]
    by_version = {version_of(label): label for label in labels}
    return [
        Rollout(
            label,
            [run for run in runs if version_of(run.result.policy) == version],
            [decision for decision in decisions if decision["subject"] == version],
        )
        for version, label in by_version.items()
    ]


def _about_rollouts(decisions: Iterable[Record]) -> list[Record]:
    found = (decision for decision in decisions if decision["kind"] in ROLLOUT_DECISIONS)
    return sorted(found, key=lambda decision: decision["decided_at"])
