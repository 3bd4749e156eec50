"""Stores alert messages, and retries each until its channel accepts it."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlmodel import Session, col, select

from driftmap_auditor.alerts.channels import Failure, send
from driftmap_auditor.alerts.messages import message_for
from driftmap_auditor.evidence import chain
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.settings.alerts import Channel, labelled
from driftmap_core.store import Store
from driftmap_core.store.tables.alerts import AlertEvent, Delivery, DeliveryState

FIRST_WAIT = 2  # seconds, doubled for each retry
MAX_WAIT = 900
# About a day of retries. Only a rejected message is dropped, so that later ones can be sent.
MAX_REFUSED_ATTEMPTS = 100

log = logging.getLogger(__name__)


def queue(session: Session, settings: Settings, event: AlertEvent) -> None:
    """Reads no channel's secret."""
    if not settings.alerts:
        return
    message = message_for(settings, event, chain.head(session))
    session.add_all(
        Delivery(
            event_id=event.id,
            channel=label,
            alert_id=event.alert_id,
            number=event.number,
            message=message,
            queued_at=event.at,
        )
        for label in labelled(settings.alerts)
    )


def pending(session: Session, channel: str) -> Sequence[Delivery]:
    """Unsent messages, ordered by alert and event number, since writers' clocks can differ."""
    query = select(Delivery).where(
        Delivery.state == DeliveryState.PENDING, Delivery.channel == channel
    )
    return session.exec(query.order_by(col(Delivery.alert_id), col(Delivery.number))).all()


def deliver(
    store: Store, settings: Settings, at: datetime | None = None, *, quiet: bool = False
) -> int:
    """Send what is due, and return how many went. A failure is logged and tried again later.

    A channel whose variables this process lacks is left to another; `quiet` does not say so.
    """
    sent = 0
    for label, channel in labelled(settings.alerts).items():
        if not _next_due(store, label, at or now()):
            continue
        if (missing := channel.missing()) is None:
            with store.lock(f"outbox {label}"):
                sent += _send_due(store, label, channel, at or now())
        elif not quiet:
            log.warning("Alerts for %s wait for a process that can send them: %s", label, missing)
    return sent


def _next_due(store: Store, label: str, at: datetime) -> Delivery | None:
    with store.session() as session:
        firsts: dict[str, Delivery] = {}
        for delivery in pending(session, label):
            firsts.setdefault(delivery.alert_id, delivery)
    return next((d for d in firsts.values() if d.retry_at is None or d.retry_at <= at), None)


def _send_due(store: Store, label: str, channel: Channel, at: datetime) -> int:
    """Ends early at a receiver that is down, so that it costs one timeout and not one an alert."""
    sent = 0
    while delivery := _next_due(store, label, at):
        failure = send(channel, delivery.message)
        _record_attempt(delivery, failure, at)
        with store.transaction() as session:
            session.merge(delivery)
        sent += failure is None
        if failure and not failure.refused:
            break
    return sent


def retry_seconds(attempts: int) -> float:
    return min(FIRST_WAIT * 2.0 ** min(attempts - 1, 20), MAX_WAIT)


def _record_attempt(delivery: Delivery, failure: Failure | None, at: datetime) -> None:
    delivery.attempts += 1
    if failure is None:
        delivery.state, delivery.sent_at, delivery.error = DeliveryState.SENT, at, None
        return
    wait = retry_seconds(delivery.attempts)
    delivery.error, delivery.retry_at = failure.cause, at + timedelta(seconds=wait)
    if failure.refused and delivery.attempts >= MAX_REFUSED_ATTEMPTS:
        delivery.state = DeliveryState.REFUSED
    outlook = "is given up" if delivery.state == DeliveryState.REFUSED else "stays in the outbox"
    log.warning("An alert for %s %s: %s", delivery.channel, outlook, failure.cause)
