"""Middleware that applies a policy inside a bot's own ASGI application, without the proxy."""

from pathlib import Path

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
    read_body,
    send_error,
)
from driftmap_policies.body import Body
from driftmap_policies.choice import choose
from driftmap_policies.conversation import Inject
from driftmap_policies.errors import HttpError
from driftmap_policies.formats import CHAT_FORMAT, FORMATS, RequestFormat
from driftmap_policies.policy import Policy, load_policy


class PolicyMiddleware:
    """Adds a policy to each POST whose path ends in that of a known API.

    These are `/chat/completions`, `/responses` and `/v1/messages`, and the paths that count or
    compact their input.

    `policy` is a `Policy`, a library name or a path. `chat_paths` names further paths whose JSON
    has `messages`.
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
    ) -> None:
        self.app = app
        self.policy = policy if isinstance(policy, Policy) else load_policy(policy)
        self.inject = inject
        self.chat_paths = {path.rstrip("/") for path in chat_paths}
        self.max_body_mb = max_body_mb
        self.max_depth = max_depth

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request_format = self._request_format(scope)
        if request_format is None:
            return await self.app(scope, receive, send)
        headers = dict(scope["headers"])
        try:
            raw = await read_body(receive, headers.get(b"content-length"), self.max_body_mb)
            body, label = self._apply(request_format, headers, raw)
        except ClientDisconnected:
            return None
        except HttpError as error:
            return await send_error(send, error, request_format)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_label(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = [*message.get("headers", ()), (POLICY_HEADER, label.encode())]
                message = {**message, "headers": sent}
            await send(message)

        framing = (b"content-length", b"transfer-encoding")
        kept = [header for header in scope["headers"] if header[0] not in framing]
        kept.append((b"content-length", b"%d" % len(body)))
        return await self.app({**scope, "headers": kept}, replay, send_with_label)

    def _request_format(self, scope: Scope) -> RequestFormat | None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return None
        path = scope["path"].rstrip("/")
        if path in self.chat_paths:
            return CHAT_FORMAT
        return next((known for known in FORMATS if path.endswith(known.path_ending)), None)

    def _apply(
        self, request_format: RequestFormat, headers: Headers, raw: bytes
    ) -> tuple[bytes, str]:
        """The body to pass on, and the value of the `X-Driftmap-Policy` header."""
        choice = choose(self.policy, headers)
        text = self.policy.render(choice.country, choice.persona)
        if text is None:
            return raw, NO_POLICY
        body = Body(raw, self.max_depth)
        request_format.validate(body.fields)
        changes = request_format.inject_policy(body.fields, text, self.inject)
        return body.edited(changes), self.policy.label
