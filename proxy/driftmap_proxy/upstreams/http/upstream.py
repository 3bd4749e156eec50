"""Answers chat requests by posting a filled template to a bot with an API of its own."""

import json
import re
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import suppress
from typing import Any

from driftmap_core.providers.apis import Api
from driftmap_core.settings.http_bot import HttpBot, Placeholder
from driftmap_policies.errors import HttpError
from driftmap_policies.formats import Fields
from driftmap_proxy.apis import APIS
from driftmap_proxy.upstreams.base import UpstreamReply, UpstreamRequest, needs_url
from driftmap_proxy.upstreams.connection import Connection
from driftmap_proxy.upstreams.credentials import client_key
from driftmap_proxy.upstreams.http.conversation import (
    Conversation,
    ignored_hints,
    read_conversation,
)
from driftmap_proxy.upstreams.http.reading import ReplyReader
from driftmap_proxy.upstreams.http.report import ExchangeReport
from driftmap_proxy.upstreams.http.sessions import (
    Session,
    SessionStore,
    answered_turns,
    named_session_id,
    new_session_id,
    session_key,
)
from driftmap_proxy.upstreams.http.template import Template
from driftmap_proxy.upstreams.replies import (
    JSON_REQUEST_HEADERS,
    ProviderFailure,
    encode,
    event_reply,
    ignored_header,
    json_reply,
)

_CHAT = APIS[Api.CHAT.path]
_BODY_HEADERS = (b"accept", b"accept-encoding", b"content-type", b"content-encoding")
_PER_REQUEST_HEADER = re.compile(
    rb"accept|content-|x-stainless-|x-b3-|x-datadog-|baggage|cf-ray|.*(trace|request-id|correlation)"
)


class HttpUpstream:
    """It speaks chat. `variables` are masked in the report that `driftmap check` asks for."""

    def __init__(
        self,
        route: str,
        config: HttpBot,
        connection: Connection,
        sessions: SessionStore,
        variables: Sequence[str],
    ) -> None:
        self._route = route
        self._config = config
        self._template = Template(config)
        self._connection = connection
        self._sessions = sessions
        self._variables = variables
        self._target = connection.target(connection.url.with_query(connection.query))
        self._headers = [
            pair for pair in JSON_REQUEST_HEADERS if pair[0].decode() not in connection.headers
        ]
        self.replaced_headers = connection.replaced_headers

    def prepare(self) -> None:
        pass

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        if request.api is not _CHAT:
            raise needs_url(request.path)
        fields = json.loads(request.body.joined())
        ignored = ignored_hints(fields, self._template.placeholders)
        conversation = read_conversation(fields)
        owner = [self._route, *_identity(request, fields)]
        session = await self._session(request, owner, conversation)
        body = self._template.fill(fields, conversation, session)
        if request.diagnose:
            return await self._report(request, body)
        answer = await self._post(request, body)
        reader = ReplyReader(self._config, answer)

        def remember(message: dict[str, Any]) -> None:
            if Placeholder.SESSION in self._template.placeholders and not request.probe:
                turns = [*conversation.turns, message]
                self._sessions.keep(session_key(owner, turns), reader.session or session.id)

        writer = _ChatWriter(fields, reader, remember)
        try:
            if fields.get("stream"):
                reply = await event_reply(writer.events(), answer.close)
            else:
                reply = json_reply(await writer.completion())
        except ProviderFailure as failure:
            return failure.reply(_CHAT, [*self._connection.secrets, *self._variables])
        finally:
            if not fields.get("stream"):
                answer.close()
        reply.headers += ignored_header(ignored)
        return reply

    async def _session(
        self, request: UpstreamRequest, owner: list[str], conversation: Conversation
    ) -> Session:
        """A probe always gets a new session, so that no probe can affect another."""
        if Placeholder.SESSION in self._template.placeholders and not request.probe:
            held = answered_turns(conversation.turns)
            if request.session and not self._config.session:
                scope = [self._route, request.caller, client_key(request.headers)]
                return Session(named_session_id(scope, request.session), held)
            known = await self._sessions.take(session_key(owner, conversation.turns[:held]))
            if known is not None:
                return Session(known, held)
        return Session("" if self._config.session else new_session_id())

    async def _post(self, request: UpstreamRequest, body: Any) -> UpstreamReply:
        headers = [pair for pair in request.headers if pair[0] not in _BODY_HEADERS]
        return await self._connection.request(
            "POST", self._target, headers + self._headers, request.body.replaced(encode(body)), None
        )

    async def _report(self, request: UpstreamRequest, body: Any) -> UpstreamReply:
        report = ExchangeReport(self._connection, body, self._variables)
        answer = await self._post(request, body)
        try:
            with suppress(HttpError, ProviderFailure):  # the probes that follow report these
                async for _ in ReplyReader(self._config, report.recording(answer)).texts():
                    pass
        finally:
            answer.close()
        return json_reply(report.as_json())


def _identity(request: UpstreamRequest, fields: Fields) -> list[str]:
    """All that could tell the bot who is asking, since it may tie a session to its user."""
    headers = sorted(pair for pair in request.headers if not _PER_REQUEST_HEADER.match(pair[0]))
    return [request.caller, request.user, request.session, str(fields.get("user")), str(headers)]


class _ChatWriter:
    """Writes a bot's reply in OpenAI's chat API. `on_complete` gets the whole message."""

    def __init__(
        self, fields: Fields, reader: ReplyReader, on_complete: Callable[[dict[str, Any]], None]
    ) -> None:
        self._requested_model = fields.get("model")
        self._reader = reader
        self._on_complete = on_complete
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time())}
        self._message: dict[str, Any] = {"role": "assistant"}

    async def completion(self) -> dict[str, Any]:
        async for _ in self._texts():
            pass
        choice = {"message": self._message, "finish_reason": self._reader.finish_reason()}
        return self._wrapped("chat.completion", choice)

    async def events(self) -> AsyncGenerator[bytes]:
        role = {"role": "assistant"}
        async for text in self._texts():
            yield self._event(role | {"content": text})
            role = {}
        finish_reason = self._reader.finish_reason()
        if calls := [call | {"index": at} for at, call in enumerate(self._reader.tool_calls)]:
            yield self._event({**role, "tool_calls": calls})
        yield self._event({}, finish_reason) + _CHAT.stream_terminator

    async def _texts(self) -> AsyncIterator[str]:
        texts = []
        async for text in self._reader.texts():
            texts.append(text)
            yield text
        self._message["content"] = "".join(texts)
        if self._reader.tool_calls:
            self._message["tool_calls"] = self._reader.tool_calls
        self._on_complete(self._message)

    def _event(self, delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
        choice = {"delta": delta, "finish_reason": finish_reason}
        return _CHAT.encode_event(None, encode(self._wrapped("chat.completion.chunk", choice)))

    def _wrapped(self, kind: str, choice: dict[str, Any]) -> dict[str, Any]:
        model = self._reader.model or self._requested_model
        return self._head | {"object": kind, "model": model, "choices": [{"index": 0} | choice]}
