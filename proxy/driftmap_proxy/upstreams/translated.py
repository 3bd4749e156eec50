"""A provider with its own protocol, called through litellm."""

import asyncio
import importlib.util
import json
import ssl
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from driftmap_core.providers.apis import Api
from driftmap_core.providers.events import parse_json
from driftmap_core.providers.outcomes import classify
from driftmap_core.settings.proxy import ProxyLimits, Upstream
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.apis import ClientApi
from driftmap_proxy.apis.translation import translation_from, untranslatable
from driftmap_proxy.upstreams.base import (
    UpstreamReply,
    UpstreamRequest,
    broke_off,
    needs_url,
    timed_out,
    unreachable,
    untrusted,
)
from driftmap_proxy.upstreams.credentials import (
    client_key,
    configured_headers,
    header_secrets,
    replaced_headers,
    tls_context,
)
from driftmap_proxy.upstreams.litellm_loader import (
    load_litellm,
    native_apis,
    plain_reply_model,
    rejection_message,
)
from driftmap_proxy.upstreams.litellm_output import (
    Json,
    as_json,
    is_stream,
    model_holder,
    stream_reply,
)
from driftmap_proxy.upstreams.replies import ProviderFailure, ignored_header, json_reply
from driftmap_proxy.upstreams.single_api import SingleApiUpstream

# By litellm's prefix: a module that it imports for the provider, and our extra that installs it.
_EXTRAS = {"vertex_ai": ("google.auth", "vertex"), "vertex_ai_beta": ("google.auth", "vertex")}
_IGNORE_CA = ("openai", "azure")  # litellm does not pass `ssl_verify` to the openai package


class TranslatedUpstream:
    """A request in an API that the provider lacks is first translated to chat."""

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
            "ssl_verify": tls_context(config) and str(config.ca_file),
        }
        if config.query.keys() - {"api-version"}:
            raise config.error("query", "without `url`, `query` takes only `api-version`")
        if config.ca_file and str(config.model).partition("/")[0] in _IGNORE_CA:
            raise config.error("ca_file", "for this provider, `ca_file` needs `url`")
        self._arguments: dict[str, Any] = {name: value for name, value in given.items() if value}
        self._arguments |= {"timeout": limits.idle_timeout, "num_retries": 0, "max_retries": 0}
        self._through_chat = SingleApiUpstream(self, Api.CHAT, self._secrets, ignore_unknown=True)
        self._loading: asyncio.Task[None] | None = None

    def prepare(self) -> None:
        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(self._load))

    def _load(self) -> None:
        model, self._litellm = self._arguments["model"], load_litellm()
        helpers = self._litellm.litellm_core_utils.core_helpers
        helpers._FINISH_REASON_MAP = _FinishReasons(helpers._FINISH_REASON_MAP)
        # A provider's own variable, such as ANTHROPIC_API_KEY, counts as the upstream's key.
        missing = self._litellm.validate_environment(model)["missing_keys"]
        self._needs_key = any(name.endswith("_API_KEY") for name in missing)
        self._apis = native_apis(self._litellm, model)
        self._missing_extra = missing_extra(model)

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        if (api := request.api) is None:
            raise needs_url(request.path)
        if not api.is_chat:
            raise untranslatable(f"/v1/{api.path}")
        self.prepare()
        assert self._loading
        await asyncio.shield(self._loading)
        if self._missing_extra:
            raise HttpError(ErrorCode.MISSING_EXTRA, self._missing_extra)
        if api.name not in self._apis and not request.diagnose:
            return await self._through_chat.send(request)
        translation = translation_from(api.name)
        fields, ignored = translation.without_unknown(json.loads(request.body.joined()))
        reply = await self._call(api, self._with_ours(translation.arguments(fields), request))
        reply.headers += ignored_header(ignored)
        return reply

    async def _call(self, api: ClientApi, arguments: dict[str, Any]) -> UpstreamReply:
        received: list[Any] = []
        arguments["logger_fn"] = lambda call: received.append(call.get("original_response"))
        try:
            answer = await getattr(self._litellm, translation_from(api.name).function)(**arguments)
            if is_stream(answer):
                correct = _StreamCorrector(answer, arguments["model"])
                return await stream_reply(answer, api, correct, lambda: None)
            return json_reply(as_json(answer))
        except HttpError:
            raise
        except Exception as error:
            return _provider_failure(error, received).reply(api, self._secrets)

    def _with_ours(self, arguments: dict[str, Any], request: UpstreamRequest) -> dict[str, Any]:
        if self._needs_key and (key := client_key(request.headers)):
            arguments["api_key"] = key
        ours = self._arguments
        if "extra_headers" in ours:  # litellm adds to the mapping that it is given
            ours = ours | {"extra_headers": dict(ours["extra_headers"])}
        return arguments | ours


class _StreamCorrector:
    """Restores the provider's model name, and notices a stream that was cut short."""

    def __init__(self, chunks: Any, requested_model: str) -> None:
        self._chunks = chunks
        self._requested_model = requested_model

    def __call__(self, event: Json) -> None:
        chunks = self._chunks
        if not hasattr(chunks, "received_finish_reason"):  # the provider's own events
            return
        reason = chunks.received_finish_reason or chunks.intermittent_finish_reason
        if chunks.sent_last_chunk and not reason:  # cut short, and litellm added a `stop`
            raise broke_off()
        if holder := model_holder(event):
            served = chunks._provider_response_model or holder["model"]
            holder["model"] = plain_reply_model(self._requested_model, served)


class _FinishReasons(dict[str, str]):
    """Replaces litellm's table, which has `stop` for `error` and for every reason that it lacks."""

    def get(self, reason: str, default: Any = None) -> Any:
        result = classify(200, {}, {"choices": [{"finish_reason": reason}]})
        if result.failed:
            raise ProviderFailure(result, {})
        return result.chat_finish_reason or super().get(reason, default)


def _provider_failure(error: Exception, received: list[Any]) -> ProviderFailure:
    """The provider's own error. Raises `HttpError` if it did not answer.

    `received` has the bodies that litellm logged, among which is that of an error sent with 200.
    """
    causes = list(_causes(error))
    if known := next((cause for cause in causes if isinstance(cause, ProviderFailure)), None):
        return known
    response = next(filter(None, map(_http_response, causes)), None)
    status = response.status_code if response else getattr(error, "status_code", 400)
    if response is None:
        for body in received:
            result = classify(200, {}, parse_json(body) if isinstance(body, str) else body)
            if result.failed:
                return ProviderFailure(result, {})
        for cause in causes:
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise untrusted(cause) from error
        if any("Timeout" in type(cause).__name__ for cause in causes):
            raise timed_out() from error
        if status >= 500 or any(isinstance(cause, OSError) for cause in causes):
            raise unreachable() from error
    headers, payload = dict(response.headers) if response else {}, None
    with suppress(AttributeError, RuntimeError):  # there is none, or its body was never read
        payload = parse_json(response.content)  # type: ignore[union-attr]
    said = {"error": {"message": rejection_message(error)}}
    return ProviderFailure(classify(status, headers, payload or said), headers)


def missing_extra(model: str) -> str | None:
    provider = model.partition("/")[0]
    if provider not in _EXTRAS:
        return None
    module, extra = _EXTRAS[provider]
    with suppress(ModuleNotFoundError):
        if importlib.util.find_spec(module):
            return None
    package = module.replace(".", "-")
    return f"`{provider}/` needs the package {package}; install `driftmap[{extra}]`."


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
