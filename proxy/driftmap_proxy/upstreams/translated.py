"""A provider with a protocol of its own, through litellm."""

import asyncio
import json
import re
from collections.abc import Iterator
from typing import Any

from driftmap_core.settings.proxy import ProxyLimits, Upstream
from driftmap_policies.asgi import Header, HttpError, error_body
from driftmap_policies.body import CHAT, RESPONSES, BodyError
from driftmap_proxy.upstreams.base import (
    Call,
    Reply,
    broke_off,
    masked,
    timed_out,
    unreachable,
    whole_reply,
)
from driftmap_proxy.upstreams.litellm_loader import load_litellm
from driftmap_proxy.upstreams.relayed import own_headers, replaced_headers, secrets

# litellm takes `api_base`, `api_key` and much else as ordinary arguments, so only these are passed.
_SHARED = "stream stream_options temperature top_p tools tool_choice parallel_tool_calls user"
FIELDS = {
    CHAT: frozenset(
        f"{_SHARED} messages max_tokens max_completion_tokens n stop seed presence_penalty "
        "frequency_penalty logit_bias logprobs top_logprobs response_format functions "
        "function_call reasoning_effort thinking top_k modalities audio prediction verbosity "
        "web_search_options service_tier".split()
    ),
    RESPONSES: frozenset(
        f"{_SHARED} input instructions max_output_tokens reasoning text include truncation "
        "previous_response_id store service_tier".split()
    ),
}
# Other fields are dropped, but without one of these the client would get a different chat unawares.
REFUSED_FIELDS = ("background", "conversation", "moderation", "prompt")
# litellm would run these itself: on a server that the tool names, or at OpenAI with our key.
REFUSED_TOOLS = ("mcp", "file_search")
_JSON = (b"content-type", b"application/json")
_EVENTS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
_URL = re.compile(r"https?://[^\s\"'\\]+")


class TranslatedUpstream:
    def __init__(self, config: Upstream, limits: ProxyLimits) -> None:
        headers = own_headers(config)
        self.replaced = replaced_headers(headers)
        self._secrets = secrets(headers)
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

    async def send(self, call: Call) -> Reply:
        if call.path not in FIELDS:
            message = f"/v1/{call.path} is relayed only to an upstream that has a `url`."
            raise HttpError(404, "unknown_path", message)
        self.prepare()
        assert self._loading
        await asyncio.shield(self._loading)
        arguments = self._arguments_for(call)
        ask = self._litellm.acompletion if call.path == CHAT else self._litellm.aresponses
        try:
            answer = await ask(**arguments)
            if not hasattr(answer, "__anext__"):
                return whole_reply(200, [_JSON], _dump(answer))
            return await _Stream(answer, call.path).reply()
        except HttpError:
            raise
        except Exception as error:
            return self._failure(error)

    def _arguments_for(self, call: Call) -> dict[str, Any]:
        fields = json.loads(call.body)
        arguments = {name: value for name, value in fields.items() if name in FIELDS[call.path]}
        _check(fields)
        if self._needs_key:
            sent = dict(call.headers)
            key = sent.get("x-api-key") or sent.get("api-key") or sent.get("authorization", "")
            if key := key.rpartition(" ")[2]:
                arguments["api_key"] = key
        ours = self._arguments
        if "extra_headers" in ours:  # litellm adds to the mapping that it is given
            ours = ours | {"extra_headers": dict(ours["extra_headers"])}
        return arguments | ours

    def _failure(self, error: Exception) -> Reply:
        """The provider's refusal as OpenAI would put it. No answer at all is an error of ours."""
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
        body = masked(error_body(status, None, _URL.sub("(address)", message)), self._secrets)
        return whole_reply(status, [_JSON, *_rate_headers(response)], body)


class _Stream:
    """litellm's chunks as server-sent events."""

    def __init__(self, chunks: Any, endpoint: str) -> None:
        self._chunks = chunks
        self._chat = endpoint == CHAT
        self._source = getattr(chunks, "litellm_custom_stream_wrapper", chunks)
        self._ready: bytes | None = None
        self._over = False

    async def reply(self) -> Reply:
        """Some providers are only called at the first read, whose failure must set the status."""
        try:
            self._ready = await self._next()
        except BaseException:
            self._close()
            raise
        return Reply(200, list(_EVENTS), self._read, self._close)

    async def _read(self) -> bytes:
        ready, self._ready = self._ready, None
        try:
            return ready or await self._next()
        except Exception as error:
            raise broke_off() from error

    async def _next(self) -> bytes:
        if self._over:
            return b""
        chunk = await anext(self._chunks, None)
        if self._invented_end():
            raise broke_off()
        if chunk is None:
            self._over = True
            return b"data: [DONE]\n\n" if self._chat else b""
        if self._chat:
            return b"data: %s\n\n" % _dump(chunk, exclude_none=True)
        kind = getattr(chunk.type, "value", chunk.type).encode()
        return b"event: %s\ndata: %s\n\n" % (kind, _dump(chunk, exclude_none=True))

    def _invented_end(self) -> bool:
        """When a stream just stops, litellm closes it with a `stop` that no provider sent."""
        source = self._source
        return getattr(source, "sent_last_chunk", False) and not (
            source.received_finish_reason or source.intermittent_finish_reason
        )

    def _close(self) -> None:
        asyncio.ensure_future(self._chunks.aclose()).add_done_callback(asyncio.Future.exception)


def _check(fields: dict[str, Any]) -> None:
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
    """litellm gives every error a made-up response; only its HTTP client's own is real."""
    real = any(kind.__name__ == "HTTPStatusError" for kind in type(error).__mro__)
    return getattr(error, "response", None) if real else None


def _rate_headers(response: Any) -> list[Header]:
    headers = response.headers.items() if response else ()
    return [
        (name.encode(), value.encode())
        for name, value in headers
        if name.startswith(("retry-after", "x-should-retry")) or "ratelimit" in name
    ]
