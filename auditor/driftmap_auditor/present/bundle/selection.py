"""Which entries of the chain a bundle shows, with their rows."""

from collections import defaultdict
from collections.abc import Iterator

from sqlmodel import Session, col, select

from driftmap_auditor.evidence.links import Entry
from driftmap_auditor.evidence.parts import SINGLE_ROWS
from driftmap_auditor.evidence.scope import FREQUENT, Scope
from driftmap_auditor.evidence.seals import EXPIRY
from driftmap_auditor.evidence.store_check import StoreCheck
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.present.report.history import Record, is_whole
from driftmap_auditor.present.report.rollouts import standing_halts
from driftmap_core.store.tables.alerts import AlertState, EventKind
from driftmap_core.store.tables.runs import Run

_SHOWN_RUNS = (RunKind.AUDIT, RunKind.CANDIDATE)


class Selection:
    """The audits and rows of a period, and the earlier rows that its report needs.

    With `all_earlier`, it has every earlier row of the routes, as format 1 does.
    """

    def __init__(self, check: StoreCheck, period: Scope, *, all_earlier: bool) -> None:
        self._check = check
        self._period = period
        self._all_earlier = all_earlier
        self.runs: dict[str, list[int]] = {}
        """The numbers of each one's results."""
        self.expiries: dict[str, list[int]] = defaultdict(list)
        self.singles: dict[str, list[int]] = {kind: [] for kind in SINGLE_ROWS}
        self._policies: dict[str, int] = {}
        self._earlier: dict[str, dict[int, Record]] = defaultdict(dict)
        self._active_alerts: set[str] = set()

    def add(self, entry: Entry) -> None:
        """Takes the routes' entries and the policy versions, in order."""
        kind, subject, number = entry["kind"], entry["subject"], entry["number"]
        period = self._period
        starts_run = entry["revision"] == 1 and entry["seal"].get("run_kind") in _SHOWN_RUNS
        if starts_run and period.start <= entry["at"] <= period.end:
            self.runs[subject] = []
        if kind == "results" and subject in self.runs:
            self.runs[subject].append(number)
        elif kind == EXPIRY and subject in self.runs:
            self.expiries[subject].append(number)
        elif kind == "policy_versions":
            self._policies[subject] = number
        elif kind in SINGLE_ROWS and entry["at"] <= period.end:
            self._add_single(entry)

    def _add_single(self, entry: Entry) -> None:
        kind, wanted = entry["kind"], self._all_earlier or entry["at"] >= self._period.start
        if wanted:
            self.singles[kind].append(entry["number"])
        if kind == FREQUENT or not is_whole(entry, parts := self._check.read(entry)):
            return
        (row,) = parts[kind].records()
        if not wanted:
            self._earlier[kind][entry["number"]] = _without_findings(row)
        elif kind == "alert_events":
            self._active_alerts.add(row["alert_id"])

    def finish(self, session: Session) -> set[int]:
        """Returns the numbers of all the entries shown."""
        used = select(Run.id, Run.policy).where(col(Run.route).in_(self._period.routes))
        labels = {
            label for run, label in session.exec(used) if self._all_earlier or run in self.runs
        }
        self.singles["policy_versions"] += [n for k, n in self._policies.items() if k in labels]
        for kind, number in self._earlier_needed():
            self.singles[kind].append(number)
        groups = *self.runs.values(), *self.expiries.values(), *self.singles.values()
        return {number for numbers in groups for number in numbers}

    def _earlier_needed(self) -> Iterator[tuple[str, int]]:
        """The halts and alerts that still stood, less the alerts' routine updates."""
        events = self._earlier["alert_events"]
        last = {event["alert_id"]: number for number, event in events.items()}
        alerts = self._active_alerts | {
            alert for alert, n in last.items() if events[n]["state"] != AlertState.RESOLVED
        }
        for number, event in events.items():
            routine = event["kind"] == EventKind.UPDATED and not event["decision_id"]
            if event["alert_id"] in alerts and (not routine or number == last[event["alert_id"]]):
                yield "alert_events", number
        decisions = self._earlier["decisions"]
        halts = {halt["id"] for halt in standing_halts(decisions.values())}
        for number, decision in decisions.items():
            if decision["subject"] in alerts or decision["id"] in halts:
                yield "decisions", number


def _without_findings(row: Record) -> Record:
    """Of an alert event's snapshot, which can be large, only the state."""
    snapshot = row.pop("snapshot", {})
    return row | {"state": snapshot.get("state")}
