"""A policy inside a bot's own ASGI application, with no proxy in front."""

from collections.abc import Mapping
from pathlib import Path

from driftmap_policies.asgi import (
    NO_POLICY,
    POLICY_HEADER,
    App,
    HttpError,
    HungUp,
    Message,
    Receive,
    Scope,
    Send,
    read_body,
)
from driftmap_policies.body import CHAT, RESPONSES, Body
from driftmap_policies.choice import choose
from driftmap_policies.conversation import Inject
from driftmap_policies.policy import Policy, load_policy


class PolicyMiddleware:
    """Adds a policy to each POST whose path ends in `/chat/completions` or `/responses`.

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
        endpoint = self._endpoint(scope)
        if endpoint is None:
            return await self.app(scope, receive, send)
        headers = dict(scope["headers"])
        try:
            raw = await read_body(receive, headers.get(b"content-length"), self.max_body_mb)
            body, label = self._apply(endpoint, headers, raw)
        except HungUp:
            return None
        except HttpError as error:
            return await error.send(send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def labelled(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = [*message.get("headers", ()), (POLICY_HEADER, label.encode())]
                message = {**message, "headers": sent}
            await send(message)

        framing = (b"content-length", b"transfer-encoding")
        kept = [header for header in scope["headers"] if header[0] not in framing]
        kept.append((b"content-length", b"%d" % len(body)))
        return await self.app({**scope, "headers": kept}, replay, labelled)

    def _endpoint(self, scope: Scope) -> str | None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return None
        path = scope["path"].rstrip("/")
        if path in self.chat_paths or path.endswith(f"/{CHAT}"):
            return CHAT
        return RESPONSES if path.endswith(f"/{RESPONSES}") else None

    def _apply(
        self, endpoint: str, headers: Mapping[bytes, bytes], raw: bytes
    ) -> tuple[bytes, str]:
        choice = choose(self.policy, headers)
        text = self.policy.render(choice.country, choice.persona)
        if text is None:
            return raw, NO_POLICY
        body = Body(raw, self.max_depth)
        body.check(endpoint)
        return body.edited(body.gaining(endpoint, text, self.inject)), self.policy.label
