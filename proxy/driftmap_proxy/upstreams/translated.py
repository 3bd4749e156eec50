"""A provider with its own protocol, called through litellm."""

import asyncio
import json
import re
from collections.abc import Iterator
from typing import Any

from driftmap_core.settings.proxy import ProxyLimits, Upstream
from driftmap_policies.asgi import Header
from driftmap_policies.errors import BodyError, ErrorCode, HttpError
from driftmap_proxy.apis import ClientApi
from driftmap_proxy.upstreams.base import (
    UpstreamReply,
    UpstreamRequest,
    broke_off,
    buffered_reply,
    mask_secrets,
    timed_out,
    unreachable,
)
from driftmap_proxy.upstreams.credentials import (
    configured_headers,
    header_secrets,
    replaced_headers,
)
from driftmap_proxy.upstreams.litellm_loader import load_litellm

# Fields that an API does not list are dropped, but dropping one of these would change the chat.
REFUSED_FIELDS = ("background", "conversation", "moderation", "prompt")
# litellm would run these itself: on a server that the tool names, or at OpenAI with our key.
REFUSED_TOOLS = ("mcp", "file_search")
_JSON = (b"content-type", b"application/json")
_EVENTS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
_URL = re.compile(r"https?://[^\s\"'\\]+")


class TranslatedUpstream:
    def __init__(self, config: Upstream, limits: ProxyLimits) -> None:
        headers = configured_headers(config)
        self.replaced_headers = replaced_headers(headers)
        self._secrets = header_secrets(headers)
        given = {
            "model": config.model,
            "api_key": config.api_key,
            "api_base": config.api_base,
            "api_version": config.query.get("api-version"),
            "extra_headers": dict(config.headers),
        }
        if config.query.keys() - {"api-version"}:
            raise config.error("query", "without `url`, `query` takes only `api-version`")
        self._arguments: dict[str, Any] = {name: value for name, value in given.items() if value}
        self._arguments |= {"timeout": limits.idle_timeout, "num_retries": 0, "max_retries": 0}
        self._loading: asyncio.Task[None] | None = None

    def prepare(self) -> None:
        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(self._load))

    def _load(self) -> None:
        self._litellm = load_litellm()
        # A provider's own variable, such as ANTHROPIC_API_KEY, counts as the upstream's key.
        missing = self._litellm.validate_environment(self._arguments["model"])["missing_keys"]
        self._needs_key = any(name.endswith("_API_KEY") for name in missing)

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        if (api := request.api) is None:
            message = f"/v1/{request.path} is relayed only to an upstream that has a `url`."
            raise HttpError(ErrorCode.UNKNOWN_PATH, message)
        self.prepare()
        assert self._loading
        await asyncio.shield(self._loading)
        arguments = self._arguments_for(request, api)
        ask = getattr(self._litellm, api.translation.function)
        try:
            answer = await ask(**arguments)
            if not hasattr(answer, "__anext__"):
                return buffered_reply(200, [_JSON], _dump(answer))
            return await _Stream(answer, api).reply()
        except HttpError:
            raise
        except Exception as error:
            return self._error_reply(error, api)

    def _arguments_for(self, request: UpstreamRequest, api: ClientApi) -> dict[str, Any]:
        fields = json.loads(request.body)
        allowed = api.translation.fields
        arguments = {name: value for name, value in fields.items() if name in allowed}
        _reject_unsupported(fields)
        if self._needs_key:
            sent = dict(request.headers)
            key = sent.get("x-api-key") or sent.get("api-key") or sent.get("authorization", "")
            if key := key.rpartition(" ")[2]:
                arguments["api_key"] = key
        ours = self._arguments
        if "extra_headers" in ours:  # litellm adds to the mapping that it is given
            ours = ours | {"extra_headers": dict(ours["extra_headers"])}
        return arguments | ours

    def _error_reply(self, error: Exception, api: ClientApi) -> UpstreamReply:
        """The provider's error in the client's API. Raises `HttpError` if it did not answer."""
        causes = list(_causes(error))
        names = " ".join(type(cause).__name__ for cause in causes)
        response = next(filter(None, map(_http_response, causes)), None)
        if response is None and "Timeout" in names:
            raise timed_out() from error
        if response is None and any(isinstance(cause, OSError) for cause in causes):
            raise unreachable() from error
        status = response.status_code if response else getattr(error, "status_code", 400)
        if response is None and status >= 500:
            raise unreachable() from error
        message = str(getattr(error, "message", error)).partition("\nTraceback")[0]
        body = mask_secrets(api.error_body(status, _URL.sub("(address)", message)), self._secrets)
        return buffered_reply(status, [_JSON, *_rate_headers(response)], body)


class _Stream:
    """litellm's chunks as server-sent events."""

    def __init__(self, chunks: Any, api: ClientApi) -> None:
        self._chunks = chunks
        self._api = api
        self._source = getattr(chunks, "litellm_custom_stream_wrapper", chunks)
        self._ready: bytes | None = None
        self._finished = False

    async def reply(self) -> UpstreamReply:
        """Reads the first chunk before returning, since some providers report errors only then."""
        try:
            self._ready = await self._next()
        except BaseException:
            self._close()
            raise
        return UpstreamReply(200, list(_EVENTS), self._read, self._close)

    async def _read(self) -> bytes:
        ready, self._ready = self._ready, None
        try:
            return ready or await self._next()
        except Exception as error:
            raise broke_off() from error

    async def _next(self) -> bytes:
        if self._finished:
            return b""
        chunk = await anext(self._chunks, None)
        if self._stopped_without_finish_reason():
            raise broke_off()
        if chunk is None:
            self._finished = True
            return self._api.stream_terminator
        event_type = getattr(chunk, "type", None)  # an enum member, a string or absent
        event_type = getattr(event_type, "value", event_type)
        return self._api.encode_event(event_type, _dump(chunk, exclude_none=True))

    def _stopped_without_finish_reason(self) -> bool:
        """Whether the provider's stream was cut short, and litellm added a `stop` of its own."""
        source = self._source
        return getattr(source, "sent_last_chunk", False) and not (
            source.received_finish_reason or source.intermittent_finish_reason
        )

    def _close(self) -> None:
        asyncio.ensure_future(self._chunks.aclose()).add_done_callback(asyncio.Future.exception)


def _reject_unsupported(fields: dict[str, Any]) -> None:
    for name in REFUSED_FIELDS:
        if fields.get(name):
            raise BodyError(f"`{name}` needs an upstream that has a `url`.", name)
    for holder in (fields, *_objects(fields.get("input"))):  # an input item can add tools too
        for tool in _objects(holder.get("tools")):
            if (kind := tool.get("type")) in REFUSED_TOOLS:
                message = f"Tools of type `{kind}` need an upstream that has a `url`."
                raise BodyError(message, "tools")


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _dump(answer: Any, *, exclude_none: bool = False) -> bytes:
    fields = answer.model_dump(mode="json", exclude_none=exclude_none, warnings=False)
    return json.dumps(fields, separators=(",", ":")).encode()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):  # litellm's chains can loop
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _http_response(error: BaseException) -> Any:
    """The response of an HTTP client's error. Those on litellm's own errors are placeholders."""
    real = any(kind.__name__ == "HTTPStatusError" for kind in type(error).__mro__)
    return getattr(error, "response", None) if real else None


def _rate_headers(response: Any) -> list[Header]:
    headers = response.headers.items() if response else ()
    return [
        (name.encode(), value.encode())
        for name, value in headers
        if name.startswith(("retry-after", "x-should-retry")) or "ratelimit" in name
    ]
