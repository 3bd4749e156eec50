"""An HTTP client for litellm that sends its request through one of our upstreams.

So a translated request has the route's address, key and CA, and we see the provider's own reply
before litellm rewrites it. Import this module only after `load_litellm`.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import httpx
from litellm.completion_extras import responses_api_bridge
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

from driftmap_core.providers.apis import ANTHROPIC_VERSION, Api
from driftmap_core.providers.events import Event, parse_json, parser_for
from driftmap_core.providers.outcomes import Outcome, classify
from driftmap_core.providers.streams import IncompleteStreamError, is_last_event, parse_reply
from driftmap_policies.errors import HttpError
from driftmap_proxy.apis import APIS
from driftmap_proxy.apis.translation import untranslatable
from driftmap_proxy.headers import CREDENTIALS, encoded_headers
from driftmap_proxy.upstreams.base import Upstream, UpstreamReply, UpstreamRequest, broke_off
from driftmap_proxy.upstreams.credentials import client_key, key_headers
from driftmap_proxy.upstreams.litellm_output import Json, model_holder
from driftmap_proxy.upstreams.replies import (
    JSON_REQUEST_HEADERS,
    ProviderFailure,
    encode,
    header_text,
    read_events,
    read_whole,
    unreadable,
)

_API_HEADERS = (b"accept", b"content-", b"anthropic-", b"openai-beta", *CREDENTIALS)
_client: ContextVar[AsyncHTTPHandler | None] = ContextVar("litellm_client", default=None)


class Transport(httpx.AsyncBaseTransport):
    """Serves one client request. `overrides` are set in the body that litellm has written."""

    def __init__(
        self, upstream: Upstream, api: Api, request: UpstreamRequest, overrides: Json
    ) -> None:
        self._upstream = upstream
        self._api = api
        self._request = request
        self._overrides = overrides
        self._reply: UpstreamReply | None = None
        self.model: str | None = None
        self.refused = False
        self.failure: HttpError | ProviderFailure | None = None
        """Kept here, since litellm wraps or swallows what a transport raises."""

    @property
    def reply_headers(self) -> list[tuple[bytes, bytes]]:
        return self._reply.headers if self._reply else []

    @contextmanager
    def client(self) -> Iterator[AsyncHTTPHandler]:
        client = AsyncHTTPHandler(client=httpx.AsyncClient(transport=self, trust_env=False))
        token = _client.set(client)
        try:
            yield client
        finally:
            _client.reset(token)

    def close(self) -> None:
        if self._reply:
            self._reply.close()

    @contextmanager
    def _recording_failure(self) -> Iterator[None]:
        try:
            yield
        except (HttpError, ProviderFailure) as failure:
            self.failure = failure
            raise

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        with self._recording_failure():
            if self.failure:  # we never retry
                raise self.failure
            if not request.url.path.endswith(self._api.path):
                raise untranslatable("This request")
            fields = parse_json(request.content) | self._overrides
            self._reply = reply = await self._upstream.send(self._translated(request, fields))
            headers = header_text(reply)
            parser = parser_for(headers.get("content-type", ""))
            if reply.status == 200 and parser and fields.get("stream"):
                events = self._checked_events(read_events(reply, parser), headers)
                body = _Body(await anext(events), events)
                return httpx.Response(
                    200, headers={"content-type": "text/event-stream"}, stream=body
                )
            payload = await self._checked_reply(reply, headers)
            if fields.get("stream"):
                raise unreadable("a stream was asked for, and a plain reply came")
            return httpx.Response(200, content=encode(payload), headers=JSON_REQUEST_HEADERS[:1])

    def _translated(self, written: httpx.Request, fields: Json) -> UpstreamRequest:
        sent = self._request.headers
        headers = [pair for pair in sent if not pair[0].startswith(_API_HEADERS)]
        added = key_headers(client_key(sent), self._api)
        if self._api is Api.MESSAGES:
            added["anthropic-version"] = ANTHROPIC_VERSION
            added |= [pair for pair in written.headers.items() if pair[0] == "anthropic-beta"]
        headers += [*JSON_REQUEST_HEADERS, *encoded_headers(added)]
        replaced = self._upstream.replaced_headers
        given = {name: value for name, value in fields.items() if value is not None}
        return replace(
            self._request,
            api=APIS[self._api.path],
            path=self._api.path,
            query="",
            headers=[pair for pair in headers if pair[0] not in replaced],
            body=self._request.body.replaced(encode(given)),
        )

    async def _checked_reply(self, reply: UpstreamReply, headers: dict[str, str]) -> Json:
        body = await read_whole(reply)
        try:
            payload = parse_reply(self._api, headers.get("content-type", ""), body)
        except IncompleteStreamError:
            if reply.status == 200:
                raise broke_off() from None
            payload = None
        self._check(reply.status, headers, payload)
        if not isinstance(payload, dict):
            raise unreadable(f"it is not in the form of the {self._api} API")
        return payload

    async def _checked_events(
        self, events: AsyncIterator[Event], headers: dict[str, str]
    ) -> AsyncIterator[bytes]:
        api, complete = APIS[self._api.path], False
        with self._recording_failure():
            async for event in events:
                complete = complete or is_last_event(self._api, event)
                if isinstance(payload := parse_json(event.data), dict):
                    self._check(200, headers, payload)
                    yield api.encode_event(payload.get("type", "message"), encode(payload))
            if not complete:
                raise broke_off()
            yield api.stream_terminator

    def _check(self, status: int, headers: dict[str, str], payload: Any) -> None:
        """Raises for a failure, and replaces a finish reason that litellm would take for `stop`."""
        result = classify(status, headers, payload)
        if result.failed:
            raise ProviderFailure(result, headers)
        if isinstance(payload, dict):
            self.model = self.model or model_holder(payload).get("model")
            self.refused = self.refused or result.outcome is Outcome.REFUSAL
            if result.chat_finish_reason and payload.get("choices"):
                payload["choices"][0]["finish_reason"] = result.chat_finish_reason


class _Body(httpx.AsyncByteStream):
    def __init__(self, first: bytes, rest: AsyncIterator[bytes]) -> None:
        self._first = first
        self._rest = rest

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self._first
        async for data in self._rest:
            yield data


def _pass_client_to_responses() -> None:
    """litellm 1.114 forgets `client` when it translates an async chat to the Responses API."""
    handler: Any = responses_api_bridge.transformation_handler
    transform = handler.transform_request

    def with_client(*arguments: Any, **named: Any) -> Any:
        return transform(*arguments, **named | {"client": named.get("client") or _client.get()})

    handler.transform_request = with_client


_pass_client_to_responses()
