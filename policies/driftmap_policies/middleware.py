"""Middleware that applies a policy inside a bot's own ASGI application, without the proxy."""

from pathlib import Path

import anyio.lowlevel

from driftmap_policies.asgi import (
    NO_POLICY,
    POLICY_HEADER,
    App,
    ClientDisconnected,
    Headers,
    Message,
    Receive,
    Scope,
    Send,
    send_error,
)
from driftmap_policies.body import Body, prepare
from driftmap_policies.choice import choose
from driftmap_policies.conversation import Inject
from driftmap_policies.errors import HttpError
from driftmap_policies.formats import CHAT_FORMAT, FORMATS, RequestFormat
from driftmap_policies.payload import CHUNK_BYTES, Budget, Payload
from driftmap_policies.policy import Policy, load_policy


class PolicyMiddleware:
    """Adds a policy to each POST whose path ends in that of a known API.

    These are `/chat/completions`, `/responses` and `/v1/messages`, and the paths that count or
    compact their input.

    `policy` is a `Policy`, a library name or a path. `chat_paths` names further paths whose JSON
    has `messages`. Bodies of over 64 KB share `max_buffered_mb` until they have been passed on.
    """

    def __init__(
        self,
        app: App,
        policy: Policy | str | Path,
        *,
        inject: Inject = "system",
        chat_paths: tuple[str, ...] = (),
        max_body_mb: float = 64,
        max_depth: int = 200,
        max_buffered_mb: float = 256,
    ) -> None:
        self.app = app
        self.policy = policy if isinstance(policy, Policy) else load_policy(policy)
        self.inject = inject
        self.chat_paths = {path.rstrip("/") for path in chat_paths}
        self.max_body_mb = max_body_mb
        self.max_depth = max_depth
        self._budget = Budget(max_buffered_mb)
        self._turn = anyio.Lock()
        prepare()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request_format = self._request_format(scope)
        if request_format is None:
            return await self.app(scope, receive, send)
        payload = Payload(self._pause, self._budget)
        try:
            await self._serve(request_format, payload, scope, receive, send)
        finally:
            payload.release()

    async def _serve(
        self,
        request_format: RequestFormat,
        payload: Payload,
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        try:
            label = await self._apply(request_format, dict(scope["headers"]), payload, receive)
        except ClientDisconnected:
            return None
        except HttpError as error:
            return await send_error(send, error, request_format)
        size, chunks = payload.size, payload.chunks()
        unread: int | None = size

        async def replay() -> Message:
            nonlocal unread
            if unread is None:
                return await receive()
            if size > CHUNK_BYTES:
                await self._pause()  # first, so that a call that is cancelled loses nothing
            chunk = next(chunks, b"")
            unread = (unread - len(chunk)) or None
            if unread is None:
                chunks.close()
                payload.release()
            return {"type": "http.request", "body": chunk, "more_body": unread is not None}

        async def send_with_label(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = [*message.get("headers", ()), (POLICY_HEADER, label.encode())]
                message = {**message, "headers": sent}
            await send(message)

        framing = (b"content-length", b"transfer-encoding")
        kept = [header for header in scope["headers"] if header[0] not in framing]
        kept.append((b"content-length", b"%d" % size))
        return await self.app({**scope, "headers": kept}, replay, send_with_label)

    def _request_format(self, scope: Scope) -> RequestFormat | None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return None
        path = scope["path"].rstrip("/")
        if path in self.chat_paths:
            return CHAT_FORMAT
        return next((known for known in FORMATS if path.endswith(known.path_ending)), None)

    async def _apply(
        self, request_format: RequestFormat, headers: Headers, payload: Payload, receive: Receive
    ) -> str:
        """Fills `payload`, and returns the value of the `X-Driftmap-Policy` header."""
        raw = await payload.read(receive, headers.get(b"content-length"), self.max_body_mb)
        choice = choose(self.policy, headers)
        text = self.policy.render(choice.country, choice.persona)
        if text is None:
            return NO_POLICY
        body = await Body.scan(raw, self.max_depth, self._pause)
        await request_format.validate(body)
        await request_format.inject_policy(body, text, self.inject)
        payload.pieces = body.pieces()
        return self.policy.label

    async def _pause(self) -> None:
        """Large bodies take turns, so that other requests wait for one piece of one of them."""
        async with self._turn:
            await anyio.lowlevel.checkpoint()
