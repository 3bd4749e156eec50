"""Prometheus gauges. They are read from the store, so all workers give the same."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple, get_args

from sqlmodel import Session, col, select

from driftmap_auditor import alerts
from driftmap_auditor.alerts import outbox
from driftmap_auditor.model.findings import Status
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.sentinel import CheckDetails
from driftmap_auditor.plan.prices import route_prices
from driftmap_auditor.store.budget import spent_this_month
from driftmap_auditor.store.coverage import coverage
from driftmap_auditor.store.sentinel import latest_check
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.heartbeats import live_workers
from driftmap_auditor.worker.timetable import next_audit
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.settings.alerts import labelled
from driftmap_core.store import Store
from driftmap_core.store.tables.alerts import AlertState
from driftmap_core.store.tables.runs import Result, Run, Score
from driftmap_core.store.tables.sentinel import CheckStatus
from driftmap_core.store.tables.workers import Watch

RECENT_RESULTS = 10  # searched for a suite that the latest audit left out
HELP = {
    "worker_store_up": "1 if this worker can read and write the database.",
    "worker_config_ok": "0 while a broken config or policy file leaves the last good one in force.",
    "workers": "Workers with a live heartbeat.",
    "audit_status": "1 for the status of the route's latest result.",
    "audit_last_timestamp_seconds": "When the route's latest result was made.",
    "audit_last_good_timestamp_seconds": "When a result was last not inconclusive.",
    "audit_due_timestamp_seconds": "When the next scheduled audit is due; past, if it is late.",
    "audit_stale_timestamp_seconds": "The second slot of the schedule since the last good audit.",
    "audit_score": "A figure from the latest result that has its suite.",
    "audit_coverage_percent": "Share of live traffic of a kind that a recent audit measured.",
    "sentinel_status": "1 for the status of the route's latest sentinel check.",
    "sentinel_shift": "Share of that check's replies that were unlike the learnt ones, by signal.",
    "sentinel_threshold": "The share from which that is a change.",
    "sentinel_last_timestamp_seconds": "When the latest check was made.",
    "sentinel_stale_timestamp_seconds": "The third slot of its schedule since a check measured.",
    "rollout_percent": "Share of users who get the route's candidate policy; 0 while it is halted.",
    "rollout_halted": "1 while the route's rollout is halted.",
    "month_calls": "Calls that the route's runs and checks have made in this calendar month.",
    "month_cost": "What those with a known price have cost.",
    "month_budget_used_ratio": "The larger share spent of `monthly_calls` and `monthly_cost`.",
    "alert": "1 for each unresolved alert.",
    "alerts_open": "Alerts that nobody has acknowledged or accepted.",
    "outbox_pending": "Messages that a channel has yet to take.",
    "outbox_oldest_seconds": "How long the oldest of those has waited.",
}


class Sample(NamedTuple):
    name: str
    value: float | datetime | None
    labels: dict[str, str] = {}

    @property
    def number(self) -> float:
        return (
            self.value.timestamp() if isinstance(self.value, datetime) else float(self.value or 0)
        )


def shared_samples(session: Session, settings: Settings) -> Iterator[Sample]:
    yield Sample("workers", len(live_workers(session)))
    for channel in labelled(settings.alerts):
        yield from _outbox(session, channel)


def route_samples(store: Store, session: Session, config: Config, route: str) -> Iterator[Sample]:
    for sample in (
        *_results(session, route),
        *_times(session, config.settings, route),
        *_sentinel(session, config, route),
        *_rollout(session, config, route),
        *_spending(session, config.settings, route),
        *_alerts(session, route),
        Sample("audit_coverage_percent", coverage(store, route).percent),
    ):
        yield sample._replace(labels={"route": route, **sample.labels})


def _outbox(session: Session, channel: str) -> Iterator[Sample]:
    queued = [delivery.queued_at for delivery in outbox.pending(session, channel)]
    waited = (now() - min(queued)).total_seconds() if queued else 0
    yield Sample("outbox_pending", len(queued), {"channel": channel})
    yield Sample("outbox_oldest_seconds", waited, {"channel": channel})


def _results(session: Session, route: str) -> Iterator[Sample]:
    query = (
        select(Result.run_id, Result.revision, Result.status, Result.created_at)
        .join(Run, col(Run.id) == Result.run_id)
        .where(Run.route == route, Run.kind == RunKind.AUDIT)
        .order_by(col(Run.started_at).desc(), col(Result.revision).desc())
    )
    if not (results := session.exec(query.limit(RECENT_RESULTS)).all()):
        return
    *_, latest_status, made_at = results[0]
    yield Sample("audit_last_timestamp_seconds", made_at)
    for status in get_args(Status):
        yield Sample("audit_status", status == latest_status, {"status": status})
    latest: dict[str, tuple[str, int]] = {}
    keys = [(run, revision) for run, revision, *_ in results]
    suites = select(Score.run_id, Score.revision, Score.suite).distinct()
    found = session.exec(suites.where(col(Score.run_id).in_([run for run, _ in keys]))).all()
    for key in keys:
        latest = {suite: key for *own, suite in found if tuple(own) == key} | latest
    for suite, (run, revision) in sorted(latest.items()):
        scores = select(Score).where(Score.run_id == run, Score.revision == revision)
        yield from _scores(session.exec(scores.where(Score.suite == suite)).all())


def _scores(scores: Sequence[Score]) -> Iterator[Sample]:
    names = ("suite", "name", "arm", "country", "subject", "unit", "label")
    for score in scores:
        yield Sample("audit_score", score.value, {n: getattr(score, n) or "" for n in names})


def _times(session: Session, settings: Settings, route: str) -> Iterator[Sample]:
    good = session.exec(
        select(Run.finished_at)
        .join(Result, col(Run.id) == Result.run_id)
        .where(Run.route == route, Run.kind == RunKind.AUDIT, Result.status != "inconclusive")
        .where(col(Run.finished_at).is_not(None))
        .order_by(col(Run.started_at).desc())
        .limit(1)
    ).first()
    yield Sample("audit_last_good_timestamp_seconds", good)
    schedule, watch = settings.route(route).audit.audit_slots, session.get(Watch, route)
    if schedule and (slot := next_audit(session, settings, route)):
        since = max(filter(None, [good, watch.schedule_since if watch else None]), default=now())
        yield Sample("audit_due_timestamp_seconds", slot.due)
        stale = schedule.slot_after(schedule.slot_after(since))
        yield Sample("audit_stale_timestamp_seconds", stale)


def _sentinel(session: Session, config: Config, route: str) -> Iterator[Sample]:
    if check := latest_check(session, route):
        yield Sample("sentinel_last_timestamp_seconds", check.at)
        for status in CheckStatus:
            yield Sample("sentinel_status", status == check.status, {"status": status})
        for signal, shift in CheckDetails.from_json(check.details).shifts.items():
            yield Sample("sentinel_shift", shift.value, {"signal": signal})
            yield Sample("sentinel_threshold", shift.threshold, {"signal": signal})
    if schedule := config.settings.route(route).audit.sentinel_slots:
        good = latest_check(session, route, conclusive=True)
        slots = schedule.slots_after(good.at if good else config.loaded_at)
        yield Sample("sentinel_stale_timestamp_seconds", next(islice(slots, 2, None)))


def _rollout(session: Session, config: Config, route: str) -> Iterator[Sample]:
    if rollout := config.rollout(session, route):
        yield Sample("rollout_percent", 0 if rollout.halt else rollout.percent)
        yield Sample("rollout_halted", rollout.halt is not None)


def _spending(session: Session, settings: Settings, route: str) -> Iterator[Sample]:
    spent, options = spent_this_month(session, route, now()), settings.route(route).audit
    yield Sample("month_calls", spent.calls)
    for currency, cost in spent.costs.items():
        yield Sample("month_cost", cost, {"currency": currency})
    shares = [spent.calls / options.monthly_calls] if options.monthly_calls else []
    if options.monthly_cost:
        shares.append(spent.cost(route_prices(settings, route).currency) / options.monthly_cost)
    yield Sample("month_budget_used_ratio", max(shares, default=None))


def _alerts(session: Session, route: str) -> Iterator[Sample]:
    unresolved = alerts.list_alerts(session, route)
    yield Sample("alerts_open", sum(alert.state == AlertState.OPEN for alert in unresolved))
    for alert in unresolved:
        names = ("suite", "kind", "cause", "state")
        yield Sample("alert", 1, {name: getattr(alert, name) or "" for name in names})
