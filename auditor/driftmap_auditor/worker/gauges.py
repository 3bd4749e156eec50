"""Prometheus gauges. They are read from the store at each scrape, so all workers give the same."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple, get_args

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlmodel import Session, col, func, select

from driftmap_auditor import alerts
from driftmap_auditor.alerts import outbox
from driftmap_auditor.model.findings import Status
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.sentinel import CheckDetails
from driftmap_auditor.plan.prices import route_prices
from driftmap_auditor.store.budget import spent_this_month
from driftmap_auditor.store.coverage import coverage
from driftmap_auditor.store.sentinel import latest_check
from driftmap_auditor.worker.config import Config, ConfigReloader
from driftmap_auditor.worker.heartbeats import live_workers
from driftmap_auditor.worker.timetable import next_audit
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.settings.alerts import labelled
from driftmap_core.store import Store, StoreUnavailableError
from driftmap_core.store.tables.alerts import AlertState
from driftmap_core.store.tables.runs import Result, Run, Score
from driftmap_core.store.tables.sentinel import CheckStatus
from driftmap_core.store.tables.workers import Watch

RECENT_RESULTS = 10  # searched for a suite that the latest audit left out
HELP = {
    "worker_store_up": "1 if this worker could read the database.",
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


class Gauges(Collector):
    def __init__(self, store: Store, config: ConfigReloader) -> None:
        self._store = store
        self._config = config

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            samples = [*self._stored(self._config.current), Sample("worker_store_up", 1)]
        except StoreUnavailableError:
            samples = [Sample("worker_store_up", 0)]
        samples.append(Sample("worker_config_ok", self._config.error is None))
        gauges = {name: GaugeMetricFamily(f"driftmap_{name}", text) for name, text in HELP.items()}
        for name, value, labels in samples:
            if value is not None:
                number = value.timestamp() if isinstance(value, datetime) else float(value)
                gauges[name].add_sample(gauges[name].name, labels, number)
        return iter(gauges.values())

    def _stored(self, config: Config) -> Iterator[Sample]:
        settings = config.settings
        with self._store.session() as session:
            yield Sample("workers", len(live_workers(session)))
            for channel in labelled(settings.alerts):
                yield from _outbox(session, channel)
            for route in settings.routes:
                percent = coverage(self._store, route).percent
                for sample in (
                    *_results(session, route),
                    *_times(session, settings, route),
                    *_sentinel(session, config, route),
                    *_spending(session, settings, route),
                    *_alerts(session, route),
                    Sample("audit_coverage_percent", percent),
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
    shown: set[str] = set()
    for run, revision, *_ in results:
        scores = select(Score).where(Score.run_id == run, Score.revision == revision)
        found = session.exec(scores.where(col(Score.suite).not_in(shown))).all()
        shown.update(score.suite for score in found)
        yield from _scores(found)


def _scores(scores: Sequence[Score]) -> Iterator[Sample]:
    names = ("suite", "name", "arm", "country", "subject", "unit", "label")
    for score in scores:
        yield Sample("audit_score", score.value, {n: getattr(score, n) or "" for n in names})


def _times(session: Session, settings: Settings, route: str) -> Iterator[Sample]:
    good = session.exec(
        select(func.max(Run.finished_at))
        .join(Result, col(Run.id) == Result.run_id)
        .where(Run.route == route, Run.kind == RunKind.AUDIT, Result.status != "inconclusive")
    ).one()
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
