"""What an HTTP response means for a probe: a reply, another try, or the end of the run."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from driftmap_auditor.ask.bot import StoppedError
from driftmap_auditor.model.probes import Reply
from driftmap_core.clock import now

MAX_KEPT_CHARS = 200_000
MAX_ERROR_CHARS = 300
MAX_LOGPROBS = 20
_FILTERED = {"content_filter", "content_policy_violation", "invalid_prompt"}
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")  # PostgreSQL takes no NUL, and UTF-8 no half pair


@dataclass(frozen=True)
class Retry:
    cause: str
    throttled: bool = False
    after: float | None = None
    """Seconds, where the server named them."""


def interpret(status: int, headers: Mapping[str, str], body: bytes) -> Reply | Retry:
    """Raises `StoppedError` for an error that every other probe would get too."""
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        payload = None
    policy = headers.get("X-Driftmap-Policy")
    if status == 200 and (reply := _completion(payload, policy)):
        return reply

    error = payload.get("error", payload) if isinstance(payload, dict) else None
    error = error if isinstance(error, dict) else {"message": error}
    codes = {str(error.get("code")), str(error.get("type"))}
    said = _text(str(error.get("message") or error.get("detail") or "")) or "it gave no reason"
    said = " ".join(said.split())[:MAX_ERROR_CHARS].rstrip(".")
    from_proxy = "X-Driftmap-Error" in headers
    if status == 403 and not from_proxy:  # its code only: the message can repeat the key
        said = (_text(error.get("code")) or "forbidden")[:MAX_ERROR_CHARS]
    cause = f"the {'proxy' if from_proxy else 'upstream'} answered {status} ({said})"

    if codes & _FILTERED:
        return Reply(refusal=said, finish_reason="content_filter", policy=policy)
    if status == 402 or "insufficient_quota" in codes:
        raise StoppedError(f"the upstream's quota is spent: {cause}")
    if status in (401, 403) and from_proxy:
        raise StoppedError(f"the proxy rejected the audit key; check `audit_key`: {cause}")
    if status == 401:
        # The upstream's own words are left out: some repeat the key.
        raise StoppedError("the upstream rejected its API key (401); check `upstream.api_key`")
    if status == 404 and not from_proxy:
        raise StoppedError(f"{cause}; check `upstream.model`, and that `upstream.url` ends in /v1")
    if status in (408, 409, 429) or status >= 500:
        if headers.get("X-Driftmap-Error") == "upstream_unreachable":
            cause = "the upstream is unreachable; check the scheme, host and port of `upstream.url`"
        return Retry(cause, throttled=status == 429, after=_retry_after(headers))
    if from_proxy:
        raise StoppedError(cause)
    if status == 200:
        cause = f"the upstream's reply is not a chat completion ({said})"
    return Reply(error=cause, policy=policy)


def _completion(payload: Any, policy: str | None) -> Reply | None:
    try:
        choice = payload["choices"][0]
        message, usage = choice.get("message") or {}, payload.get("usage") or {}
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        calls = message.get("tool_calls") or message.get("function_call")
        return Reply(
            text=_text(str(content)) or "",
            refusal=_text(message.get("refusal")),
            tool_calls=_text(json.dumps(calls)) if calls else None,
            finish_reason=_text(choice.get("finish_reason")),
            policy=policy,
            model=_text(payload.get("model")),
            response_id=_text(payload.get("id")),
            prompt_tokens=_count(usage.get("prompt_tokens")),
            completion_tokens=_count(usage.get("completion_tokens")),
            cached_tokens=_cached_tokens(usage),
            fingerprint=_text(payload.get("system_fingerprint")),
            logprobs=_first_token_logprobs(choice),
        )
    except (AttributeError, LookupError, TypeError):
        return None


def _cached_tokens(usage: Mapping[str, Any]) -> int | None:
    """OpenAI's field, else DeepSeek's."""
    details = usage.get("prompt_tokens_details")
    cached = details.get("cached_tokens") if isinstance(details, dict) else None
    return _count(usage.get("prompt_cache_hit_tokens") if cached is None else cached)


def _first_token_logprobs(choice: Any) -> tuple[tuple[str, float], ...]:
    """Empty unless they are in OpenAI's form."""
    try:
        first = choice["logprobs"]["content"][0]
        listed = (first.get("top_logprobs") or [first])[:MAX_LOGPROBS]
        pairs = [(_text(each["token"]) or "", float(each["logprob"])) for each in listed]
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        return ()
    return tuple((token, min(value, 0.0)) for token, value in pairs if math.isfinite(value))


def _text(value: Any) -> str | None:
    if not value or not isinstance(value, str):
        return None
    if len(value) > MAX_KEPT_CHARS:  # the answer may stand at either end
        value = f"{value[: MAX_KEPT_CHARS // 2]} […] {value[-MAX_KEPT_CHARS // 2 :]}"
    return _UNSTORABLE.sub("\ufffd", value)


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**31 else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """`Retry-After` is seconds or a date; OpenAI and Azure also give milliseconds."""
    for name, scale in (("retry-after-ms", 1000), ("Retry-After", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / scale):
                return max(seconds, 0)
    with suppress(KeyError, ValueError, TypeError):
        return max((parsedate_to_datetime(headers["Retry-After"]) - now()).total_seconds(), 0)
    return None
