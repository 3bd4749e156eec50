"""A route's audits, alerts and decisions in a period, summarised for the report."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from driftmap_auditor.present.report.history import AuditRecord, History, Record
from driftmap_auditor.present.report.period import Gap, find_gaps
from driftmap_auditor.present.report.rollouts import ROLLOUT_DECISIONS, Rollout, rollouts
from driftmap_core.settings.audit import Audit as Options
from driftmap_core.store.tables.alerts import AlertState
from driftmap_core.store.tables.decisions import DecisionKind

CHECK_PAUSE = timedelta(hours=25)
STATUSES = {
    "drift": "found drift",
    "breach": "found a limit breached",
    "inconclusive": "could not measure everything",
    "ok": "found no drift or breach",
}


def outcome(audit: AuditRecord) -> str:
    """Its status in words, with what the status alone would hide."""
    result = audit.result
    if result.status == "drift" and any(f.kind == "breach" for f in result.findings):
        return "found both drift and a breach"
    if result.status == "ok" and result.profile == "starter":
        return "gave only a first look"
    if result.status == "ok" and not result.compared:
        return "had no baseline to compare with"
    return STATUSES[result.status]


class Headline(NamedTuple):
    tone: str  # good, unsure or bad
    text: str


class AlertTimeline(NamedTuple):
    state: Record
    """As it stood at the end of the period."""
    events: Sequence[Record]


class Difference(NamedTuple):
    """Between one audit and the one before."""

    at: datetime
    what: str
    detail: str


@dataclass(frozen=True)
class PeriodSummary:
    history: History
    start: datetime
    end: datetime
    options: Options | None
    """The route's `audit:` section as it is today. None if the route has left the config."""
    faults: Sequence[str]

    @cached_property
    def audits(self) -> list[AuditRecord]:
        return sorted(self.history.audits, key=lambda audit: audit.at)

    @cached_property
    def outcomes(self) -> list[tuple[str, int]]:
        by_severity = sorted(
            self.audits, key=lambda audit: list(STATUSES).index(audit.result.status)
        )
        return list(Counter(map(outcome, by_severity)).items())

    @cached_property
    def suites(self) -> list[str]:
        wanted = self.options.suite_names if self.options else []
        return list(dict.fromkeys([*wanted, *self.history.latest]))

    @cached_property
    def gaps(self) -> list[Gap]:
        measured = {s: [a.at for a in self.audits if s in a.measured] for s in self.suites}
        schedule = self.options.audit_slots if self.options else None
        return find_gaps(measured, self.start, self.end, schedule)

    @cached_property
    def alerts(self) -> list[AlertTimeline]:
        """Those that were unresolved at any time in the period."""
        events = defaultdict(list)
        for event in sorted(self.history.rows["alert_events"], key=lambda event: event["number"]):
            events[event["alert_id"]].append(event)
        timelines = [AlertTimeline(each[-1]["snapshot"], each) for each in events.values()]
        return [
            alert
            for alert in sorted(timelines, key=lambda alert: alert.events[0]["at"])
            if alert.state["state"] != AlertState.RESOLVED or alert.events[-1]["at"] >= self.start
        ]

    @cached_property
    def unresolved(self) -> list[AlertTimeline]:
        return [alert for alert in self.alerts if alert.state["state"] != AlertState.RESOLVED]

    @cached_property
    def decisions(self) -> list[Record]:
        """Those of the period, and earlier ones about its alerts. Rollouts have their own."""
        alerts = {alert.state["id"] for alert in self.alerts}
        made = sorted(self.history.rows["decisions"], key=lambda each: each["decided_at"])
        made = [decision for decision in made if decision["kind"] not in ROLLOUT_DECISIONS]
        return [d for d in made if d["decided_at"] >= self.start or d["subject"] in alerts]

    @cached_property
    def rollouts(self) -> list[Rollout]:
        return rollouts(self.history, self.start)

    @cached_property
    def halts(self) -> int:
        """How many times a rollout was halted in the period."""
        made = (decision for rollout in self.rollouts for decision in rollout.decisions)
        return sum(d["kind"] == DecisionKind.HALT and d["decided_at"] >= self.start for d in made)

    @cached_property
    def checks(self) -> list[Record]:
        """The sentinel's, the oldest first."""
        within = (row for row in self.history.rows["sentinel_checks"] if row["at"] >= self.start)
        return sorted(within, key=lambda row: row["at"])

    @cached_property
    def check_groups(self) -> list[list[Record]]:
        """Consecutive checks with the same status and no long pause between them."""
        groups = [self.checks[:1]]
        for before, check in pairwise(self.checks):
            if check["status"] != before["status"] or check["at"] - before["at"] > CHECK_PAUSE:
                groups.append([])
            groups[-1].append(check)
        return groups

    @cached_property
    def policies(self) -> dict[str, list[AuditRecord]]:
        audits = defaultdict(list)
        for audit in self.audits:
            audits[audit.result.policy].append(audit)
        return dict(audits)

    @cached_property
    def differences(self) -> list[Difference]:
        found = []
        for before, after in pairwise(audit for audit in self.audits if audit.result.model):
            for name in ("policy", "model"):
                if (old := getattr(before.result, name)) != (new := getattr(after.result, name)):
                    found.append(Difference(after.at, f"new {name}", f"from {old} to {new}"))
            if keys := [
                key for key, value in after.config.items() if before.config.get(key) != value
            ]:
                names = ", ".join(key.replace("_", " ") for key in keys)
                found.append(Difference(after.at, "new config", names))
        return found

    @cached_property
    def outcome_groups(self) -> list[list[AuditRecord]]:
        """Consecutive audits with the same outcome, so that a year of them fits on two pages."""

        def group_key(audit: AuditRecord) -> object:
            result = audit.result
            found = {(f.kind, f.suite, f.series or f.measure) for f in result.findings}
            return outcome(audit), result.profile, found, audit.earlier

        return [list(group) for _, group in groupby(self.audits, group_key)]

    @cached_property
    def headline(self) -> Headline:
        """The most severe statement that holds. It is `good` only if all was measured."""
        if self.faults:
            return Headline("bad", "The record fails its check, so this report is not reliable.")
        if not self.audits:
            return Headline("bad", "The bot was not audited in this period.")
        last, count = self.audits[-1].result, len(self.unresolved)
        if count:
            alerts = "One alert was" if count == 1 else f"{count} alerts were"
            return Headline("bad", f"{alerts} unresolved at the end of the period.")
        if last.status != "ok":
            tone = "unsure" if last.status == "inconclusive" else "bad"
            return Headline(tone, f"The last audit {outcome(self.audits[-1])}.")
        if any(gap.end == self.end for gap in self.gaps):
            return Headline("unsure", "Monitoring had lapsed by the end of the period.")
        if last.profile == "starter":
            return Headline("unsure", "The last audit was a first look, too small to show drift.")
        if not last.compared:
            return Headline("unsure", "The last audit had no baseline, so it could not show drift.")
        if self.alerts or any(audit.result.status != "ok" for audit in self.audits):
            return Headline("unsure", "Problems arose in this period; none stood at its end.")
        if self.halts:
            return Headline("unsure", "No drift or breach was found, but a rollout was halted.")
        if self.gaps:
            return Headline("unsure", "No drift or breach was found, but monitoring had gaps.")
        return Headline("good", "No drift or breach was found.")
