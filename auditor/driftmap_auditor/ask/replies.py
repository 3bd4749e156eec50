"""What an HTTP response means for a probe: a reply, another try, or the end of the run."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from driftmap_auditor.ask.apis import PROBE_APIS
from driftmap_auditor.ask.apis.fields import Json, pop_token_limit, text
from driftmap_auditor.ask.bot import StoppedError
from driftmap_auditor.model.probes import Reply
from driftmap_core.providers.apis import Api
from driftmap_core.providers.events import parse_json, parser_for
from driftmap_core.providers.outcomes import Classification, Outcome, classify
from driftmap_core.providers.streams import IncompleteStreamError, parse_reply
from driftmap_policies.errors import ErrorCode

MAX_ERROR_CHARS = 300
MAX_PROXY_ERROR_CHARS = 2000  # ours can list the fields of a reply
_REPLY_NAMES = {
    Api.CHAT: "a chat completion",
    Api.RESPONSES: "a response",
    Api.MESSAGES: "a message",
}
_NOT_RETRIED = (ErrorCode.UPSTREAM_CERTIFICATE, ErrorCode.MISSING_EXTRA)


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes

    @property
    def proxy_error(self) -> str | None:
        return self.headers.get("x-driftmap-error")

    @property
    def streamed(self) -> bool:
        return parser_for(self.headers.get("content-type", "")) is not None


@dataclass(frozen=True)
class Retry:
    cause: str
    throttled: bool = False
    after: float | None = None
    """Seconds, where the server named them."""


def interpret(response: Response, api: Api, optional: Json, milliseconds: int = 0) -> Reply | Retry:
    """Raises `StoppedError` for an error that every other probe would get too.

    `optional` has the fields that were sent and can be unset, in chat's form.
    """
    payload = parse_json(response.body)
    if payload is None and response.status == 200:
        try:
            payload = parse_reply(api, response.headers.get("content-type", ""), response.body)
        except IncompleteStreamError:
            return Retry(f"the upstream's stream ended before the last event of the {api} API")
    result = classify(response.status, response.headers, payload)
    if response.proxy_error:
        failure = _proxy_failure(response.proxy_error, result, optional)
        return (
            failure if isinstance(failure, Retry) else replace(failure, milliseconds=milliseconds)
        )
    outcome = (
        _failure(result, optional) if result.failed else _answer(api, payload, result, optional)
    )
    if isinstance(outcome, Retry):
        return outcome
    policy = response.headers.get("x-driftmap-policy")
    return replace(outcome, policy=policy, milliseconds=milliseconds)


def _answer(api: Api, payload: Any, result: Classification, optional: Json) -> Reply:
    try:
        reply = PROBE_APIS[api].reply(payload)
    except (AttributeError, LookupError, TypeError):
        names = ", ".join(f"`{name}`" for name in payload) if isinstance(payload, dict) else ""
        has = f"it has {_shortened(names, MAX_ERROR_CHARS)}" if names else "it is no JSON object"
        return Reply(error=f"the upstream's reply is not {_REPLY_NAMES[api]} ({has})")
    finish_reason = result.chat_finish_reason or reply.finish_reason
    if api is Api.RESPONSES and finish_reason == "stop" and _is_at_limit(reply, optional):
        finish_reason = "length"  # llama.cpp calls a response `completed` wherever it was cut
    same = finish_reason == reply.finish_reason
    return reply if same else replace(reply, finish_reason=finish_reason)


def _is_at_limit(reply: Reply, optional: Json) -> bool:
    limit = optional.get("max_output_tokens") or pop_token_limit(dict(optional))
    return isinstance(limit, int) and (reply.completion_tokens or 0) >= limit


def _failure(result: Classification, optional: Collection[str]) -> Reply | Retry:
    signals, advice = result.signals, result.case.advice
    said = _shortened(result.reason, MAX_ERROR_CHARS)
    if result.outcome is Outcome.REFUSAL:
        return Reply(refusal=said, finish_reason="content_filter")
    if signals.status == 401:  # the upstream's own words are left out: some repeat the key
        raise StoppedError(advice)
    if signals.status == 403 and signals.error:  # its code only, for the same reason
        said = _shortened(next(iter(signals.error.codes), "forbidden"), MAX_ERROR_CHARS)
    cause = f"the upstream answered {signals.status} ({said})"
    if result.outcome is Outcome.RETRY:
        return Retry(cause, result.case.throttled, signals.retry_after)
    cause = "; ".join(filter(None, [cause, advice or _field_advice(result, optional)]))
    if result.outcome is Outcome.STOP:
        raise StoppedError(cause)
    return Reply(error=cause)


def _proxy_failure(code: str, result: Classification, optional: Collection[str]) -> Reply | Retry:
    status = result.signals.status
    cause = f"the proxy answered {status} ({_shortened(result.reason, MAX_PROXY_ERROR_CHARS)})"
    if status in (401, 403):
        raise StoppedError(f"the proxy rejected the audit key; check `audit_key`: {cause}")
    if code == ErrorCode.UPSTREAM_UNREADABLE:
        return Reply(error=cause)
    if code == ErrorCode.UPSTREAM_UNREACHABLE:
        cause = "the upstream is unreachable; check the scheme, host and port of `upstream.url`"
    if result.outcome is Outcome.RETRY and code not in _NOT_RETRIED:
        return Retry(cause, result.case.throttled, result.signals.retry_after)
    raise StoppedError("; ".join(filter(None, [cause, _field_advice(result, optional)])))


def _field_advice(result: Classification, optional: Collection[str]) -> str | None:
    error = result.signals.error
    if error and result.signals.status in (400, 422):
        named = [error.param or "", *re.findall(r"\w+", error.message)]
        if field := next((name for name in named if name in optional and name != "model"), None):
            return f"to leave the field out, set `{field}: null` under `audit.request`"
    return None


def _shortened(said: str, limit: int) -> str:
    return " ".join((text(said) or "").split())[:limit].rstrip(".")
