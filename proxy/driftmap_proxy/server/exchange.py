"""What is known of one request while it is open: metadata, never text."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from driftmap_policies.asgi import NO_POLICY, HttpError
from driftmap_policies.choice import Choice

CLIENT_CLOSED = 499  # nginx's status for a client that hung up; it is logged, never sent
NO_CHOICE = Choice()


@dataclass(slots=True, eq=False)
class Exchange:
    task: "asyncio.Task[Any] | None" = field(default_factory=asyncio.current_task)
    started: float = field(default_factory=time.perf_counter)
    endpoint: str = ""
    key: str = ""  # the key's name
    probe: bool = False
    route: str = ""
    choice: Choice = NO_CHOICE
    policy: str = NO_POLICY  # the label of the policy that the request gained
    model: str = ""  # as the upstream reported it
    input_tokens: int | None = None
    output_tokens: int | None = None
    replying: bool = False  # the status line has gone out
    streamed: bool = False
    answered: bool = False  # a client that hung up had the last event by then, as SDKs do
    first_byte: float | None = None  # seconds from `started`
    duration: float = 0.0
    status: int = 0  # for a reply that broke off, the status that the failure would have had
    error: str = ""  # our own error's code
    idle: float = 0.0  # seconds since a byte last moved
    aborted: HttpError | None = None

    def abort(self, reason: HttpError) -> None:
        """End the request from outside, wherever it waits."""
        if self.task and not self.aborted:
            self.aborted = reason
            self.task.cancel()


def client_closed() -> HttpError:
    return HttpError(CLIENT_CLOSED, "client_closed", "The client hung up.")
