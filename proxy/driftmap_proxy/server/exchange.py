"""The metadata of one request and its reply. It never holds message text."""

import asyncio
import time
from typing import Any

from msgspec import Struct, field

from driftmap_core.settings.rollout import Side
from driftmap_policies.asgi import NO_POLICY
from driftmap_policies.choice import Choice
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.apis import OTHER_PATHS, ClientApi, ReplyFormat
from driftmap_proxy.apis.marks import ReplyMarks

NO_CHOICE = Choice()


class Exchange(Struct, eq=False):
    task: "asyncio.Task[Any] | None"
    started: float = field(default_factory=time.perf_counter)
    api: ClientApi | None = None  # the API that the path belongs to
    endpoint: str = ""  # the path, as metrics label it
    follow_up: bool = False  # a call about a stored response or conversation
    key: str = ""  # the key's name
    probe: bool = False
    route: str = ""
    choice: Choice = NO_CHOICE
    policy: str = NO_POLICY  # the label of the policy that was added
    rollout: tuple[str, Side, str] | None = None  # its candidate's version, the side and country
    marks: ReplyMarks | None = None  # kept during a rollout only
    model: str = ""  # as the upstream reported it
    input_tokens: int | None = None
    output_tokens: int | None = None
    reply_started: bool = False  # the status line has been sent
    streamed: bool = False
    last_event_sent: bool = False  # before the client disconnected; SDKs do so on reading it
    first_byte: float | None = None  # seconds from `started`
    duration: float = 0.0
    status: int = 0  # for a reply that broke off, the status that the failure would have had
    error: ErrorCode | None = None  # never set for an upstream's own error
    active_at: float = field(default_factory=time.perf_counter)  # when it last made progress
    aborted: HttpError | None = None

    @property
    def reply_format(self) -> ReplyFormat:
        return self.api or OTHER_PATHS

    @property
    def is_chat(self) -> bool:
        """Whether the bot was asked to answer, as it is not by a token count or a follow-up."""
        return self.api is not None and self.api.is_chat

    def hang_up(self) -> None:
        if self.task:
            self.abort(client_closed())

    def abort(self, reason: HttpError) -> None:
        """Cancels the request's task, and keeps the error to report."""
        if self.task and not self.aborted:
            self.aborted = reason
            self.task.cancel()


def client_closed() -> HttpError:
    return HttpError(ErrorCode.CLIENT_CLOSED, "The client hung up.")
