"""Alerts on a store that cannot be written. They wait in memory: the outbox is in that store."""

import logging
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Callable
from datetime import datetime

from driftmap_auditor.alerts.channels import send
from driftmap_auditor.alerts.messages import Message, store_message
from driftmap_auditor.alerts.outbox import MAX_REFUSED_ATTEMPTS, retry_seconds
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.settings.alerts import Channel, labelled

OPEN_AFTER_SECONDS = 30
RESOLVE_AFTER_SECONDS = 10
MAX_WAITING = 20  # messages for one channel; the oldest go first

log = logging.getLogger(__name__)


class _ChannelQueue:
    def __init__(self) -> None:
        self.messages: deque[Message] = deque(maxlen=MAX_WAITING)
        self._attempts = 0
        self._retry_at = 0.0

    def send_due(self, label: str, channel: Channel, at: float) -> None:
        while self.messages and self._retry_at <= at:
            if failure := send(channel, self.messages[0]):
                self._attempts += 1
                log.warning("The alert on the database did not reach %s: %s", label, failure.cause)
                if not failure.refused or self._attempts < MAX_REFUSED_ATTEMPTS:
                    self._retry_at = at + retry_seconds(self._attempts)
                    return
            self.messages.popleft()
            self._attempts = 0


class OutageAlerter:
    def __init__(
        self,
        settings: Callable[[], Settings],
        fault: Callable[[], str | None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`fault` says why the store cannot be written, or None."""
        self._settings = settings
        self._fault = fault
        self._clock = clock
        # The same in every worker of a store, so that PagerDuty makes one incident of them.
        self._alert_id = str(uuid.uuid5(uuid.NAMESPACE_URL, _location(settings().database)))
        self._opened: tuple[datetime, str] | None = None
        self._agreed_at = clock()  # when the alert's state last matched the store's
        self._queues: defaultdict[str, _ChannelQueue] = defaultdict(_ChannelQueue)

    def poll(self) -> None:
        settings, fault, at = self._settings(), self._fault(), self._clock()
        if bool(fault) == bool(self._opened):
            self._agreed_at = at
        elif fault and at - self._agreed_at >= OPEN_AFTER_SECONDS:
            log.error("The database cannot be written: %s", fault)
            self._opened, self._agreed_at = (now(), fault), at
            self._queue(settings, store_message(settings, self._alert_id, *self._opened))
        elif self._opened and at - self._agreed_at >= RESOLVE_AFTER_SECONDS:
            log.info("The database can be written again.")
            message = store_message(settings, self._alert_id, *self._opened, resolved=True)
            self._opened, self._agreed_at = None, at
            self._queue(settings, message)
        for label, channel in labelled(settings.alerts).items():
            self._queues[label].send_due(label, channel, at)

    def _queue(self, settings: Settings, message: Message) -> None:
        for label, channel in labelled(settings.alerts).items():
            if channel.missing() is None:
                self._queues[label].messages.append(message)


def _location(database: str) -> str:
    """Without the user and password."""
    return database.partition("?")[0].rpartition("@")[2]
