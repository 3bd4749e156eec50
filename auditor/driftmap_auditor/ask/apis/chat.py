"""OpenAI's Chat Completions API."""

import json

from driftmap_auditor.ask.apis.fields import Json, cached_tokens, count, first_token_logprobs, text
from driftmap_auditor.model.probes import Reply

HEADERS: dict[str, str] = {}


def request(chat: Json) -> Json:
    return chat


def reply(payload: Json) -> Reply:
    choice = payload["choices"][0]
    message, usage = choice.get("message") or {}, payload.get("usage") or {}
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    calls = message.get("tool_calls") or message.get("function_call")
    cached = cached_tokens(usage.get("prompt_tokens_details"))
    logprobs = choice.get("logprobs")
    return Reply(
        text=text(str(content)) or "",
        refusal=text(message.get("refusal")),
        tool_calls=text(json.dumps(calls)) if calls else None,
        finish_reason=text(choice.get("finish_reason")),
        model=text(payload.get("model")),
        response_id=text(payload.get("id")),
        prompt_tokens=count(usage.get("prompt_tokens")),
        completion_tokens=count(usage.get("completion_tokens")),
        # DeepSeek has a field of its own.
        cached_tokens=count(usage.get("prompt_cache_hit_tokens")) if cached is None else cached,
        fingerprint=text(payload.get("system_fingerprint")),
        logprobs=first_token_logprobs(isinstance(logprobs, dict) and logprobs.get("content")),
    )
