"""What a run and a sentinel check are both given by the program that starts them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from driftmap_auditor.ask import Bot
from driftmap_auditor.evidence.keys import signing_key
from driftmap_auditor.model.runs import RunOptions
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.store import Store


@dataclass(frozen=True)
class Dependencies:
    settings: Settings
    store: Store
    connect: Callable[[RunOptions], Bot]
    """Usually `lambda options: ProxiedBot(endpoint, options, interrupt)`."""
    interrupt: threading.Event = field(default_factory=threading.Event)
    clock: Callable[[], datetime] = now

    def require_signing_key(self) -> None:
        """Raises `ConfigError`. Called first, so that no call is paid for that cannot be signed."""
        signing_key(self.settings.signing_key)
