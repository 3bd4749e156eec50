"""An upstream that speaks one API. litellm translates the requests of clients of the other two."""

import asyncio
import importlib
import json
from collections.abc import Iterable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from driftmap_core.providers.apis import DEFAULT_MAX_TOKENS, Api
from driftmap_policies.errors import BodyError, HttpError
from driftmap_proxy.apis import ClientApi
from driftmap_proxy.apis.translation import translation_from, untranslatable
from driftmap_proxy.upstreams.base import Upstream, UpstreamReply, UpstreamRequest
from driftmap_proxy.upstreams.litellm_loader import load_litellm, rejection_message
from driftmap_proxy.upstreams.litellm_output import (
    Json,
    as_json,
    is_stream,
    model_holder,
    stream_reply,
)
from driftmap_proxy.upstreams.replies import (
    IGNORED_HEADER,
    ProviderFailure,
    ignored_header,
    json_reply,
    rate_headers,
    unreadable,
)

if TYPE_CHECKING:
    from driftmap_proxy.upstreams.litellm_transport import Transport

# litellm changes its API by a model's name, so it is given none, except for Claude's abilities.
_LITELLM_MODELS = {
    (Api.RESPONSES, Api.CHAT): "hosted_vllm/bot",
    (Api.MESSAGES, Api.CHAT): "hosted_vllm/bot",
    (Api.CHAT, Api.RESPONSES): "openai/responses/bot",
    (Api.MESSAGES, Api.RESPONSES): "openai/bot",
    (Api.CHAT, Api.MESSAGES): "anthropic/{model}",
    (Api.RESPONSES, Api.MESSAGES): "anthropic/{model}",
}
# No HTTP client can connect to this address, so a request leaves through our transport or fails.
_FIXED_ARGUMENTS = {"api_base": "driftmap://upstream", "api_key": "unused", "num_retries": 0}
# Without one of these, litellm asks the Messages API for more tokens than most servers allow.
_SET_MAX_TOKENS = {"max_tokens", "max_completion_tokens", "max_output_tokens"} | {
    "thinking",
    "reasoning",
    "reasoning_effort",
}


@cache
def _load() -> tuple[ModuleType, "type[Transport]"]:
    litellm = load_litellm()
    return litellm, importlib.import_module("driftmap_proxy.upstreams.litellm_transport").Transport


class SingleApiUpstream:
    """litellm is loaded by the first request that needs it."""

    def __init__(
        self, upstream: Upstream, api: Api, secrets: Iterable[str], *, ignore_unknown: bool = False
    ) -> None:
        self._ignore_unknown = ignore_unknown
        self._upstream = upstream
        self._api = api
        self._secrets = list(secrets)
        self._loading: asyncio.Task[tuple[ModuleType, type[Transport]]] | None = None
        self.replaced_headers = upstream.replaced_headers

    def prepare(self) -> None:
        self._upstream.prepare()

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        api = request.api
        if api is None or api.name is self._api or request.diagnose:
            return await self._upstream.send(request)
        if not api.is_chat:
            raise untranslatable(f"/v1/{api.path}")
        fields, translation = json.loads(request.body.joined()), translation_from(api.name)
        fields, ignored = (
            translation.without_unknown(fields) if self._ignore_unknown else (fields, [])
        )
        arguments = translation.arguments(fields) | self._litellm_arguments(api.name, fields)
        ignored += translation.ignored_hints(fields, self._api)
        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(_load))
        litellm, transport_class = await asyncio.shield(self._loading)
        transport = transport_class(self._upstream, self._api, request, self._overrides(fields))
        try:
            with transport.client() as client:
                answer = await getattr(litellm, translation.function)(**arguments, client=client)
                reply = await _reply(answer, api, transport)
        except BaseException as error:
            transport.close()
            if not isinstance(error, Exception):
                raise
            return self._error_reply(error, api, transport)
        inner = {name.decode(): value.decode("latin-1") for name, value in transport.reply_headers}
        ignored += filter(None, inner.get(IGNORED_HEADER.decode(), "").split(", "))
        reply.headers += [*rate_headers(inner), *ignored_header(ignored)]
        return reply

    def _litellm_arguments(self, source: Api, fields: Json) -> Json:
        model = _LITELLM_MODELS[source, self._api].format(model=fields.get("model"))
        arguments: Json = _FIXED_ARGUMENTS | {"model": model}
        if (source, self._api) == (Api.RESPONSES, Api.CHAT):
            arguments["use_chat_completions_api"] = True
        if source is Api.MESSAGES and fields.get("max_tokens") is None:
            raise BodyError("`max_tokens` is required.", "max_tokens")
        return arguments

    def _overrides(self, fields: Json) -> Json:
        """Fields of the translated body that litellm leaves out, or fills in wrongly."""
        overrides: Json = {"model": fields.get("model")}
        if self._api is Api.MESSAGES:
            if not any(map(fields.get, _SET_MAX_TOKENS)):
                overrides["max_tokens"] = DEFAULT_MAX_TOKENS
            return overrides
        metadata = fields.get("metadata")
        user = metadata.get("user_id") if isinstance(metadata, dict) else fields.get("user")
        if self._api is Api.RESPONSES:  # the one API that stores a chat unless told not to
            overrides["store"] = bool(fields.get("store"))
        return overrides | ({"user": user} if user else {})

    def _error_reply(
        self, error: Exception, api: ClientApi, transport: "Transport"
    ) -> UpstreamReply:
        cause = transport.failure or error
        if isinstance(cause, ProviderFailure):
            return cause.reply(api, self._secrets)
        if isinstance(cause, HttpError):
            raise cause
        if transport.reply_headers:
            raise unreadable(f"litellm could not translate it from the {self._api} API") from error
        raise BodyError(f"The request cannot be translated: {rejection_message(error)}") from error


async def _reply(answer: Any, api: ClientApi, transport: "Transport") -> UpstreamReply:
    def correct(event: Json) -> None:
        if transport.failure:
            raise transport.failure
        if holder := model_holder(event):
            holder["model"] = transport.model or holder["model"]
        for part in (event, event.get("delta")):  # litellm takes any incomplete response as cut off
            if transport.refused and isinstance(part, dict) and part.get("stop_reason"):
                part["stop_reason"] = "refusal"

    if is_stream(answer):
        return await stream_reply(answer, api, correct, transport.close)
    transport.close()
    correct(fields := as_json(answer))
    return json_reply(fields)
