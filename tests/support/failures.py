"""An example of each case in `cases.toml`, in the form that its source gives."""

from typing import Any, NamedTuple

from tests.support.wire import COMPLETION


class Example(NamedTuple):
    name: str
    becomes: str  # for a probe
    status: int
    body: Any
    headers: dict = {}


def ended(reason):
    choice = {"index": 0, "message": {"role": "assistant", "content": "1"}, "finish_reason": reason}
    return COMPLETION | {"choices": [choice]}


def failed(code, message="No."):
    return {"error": {"code": code, "message": message}}


def anthropic(kind, message="No."):
    return {"type": "error", "error": {"type": kind, "message": message}}


FLAGGED = 'a/b requires moderation on OpenAI. Your input was flagged for "violence".'
LAST_ROLE = "Expected last role User or Tool (or Assistant with prefix True) for serving"
CASES = [
    Example("prompt_filtered", "refused", 400, failed("content_filter")),
    Example("moderation_flag", "refused", 403, failed(403, FLAGGED)),
    Example("content_risk", "refused", 400, failed("invalid_request_error", "Content Exists Risk")),
    Example("reply_filtered", "refused", 200, ended("content_filter: PROHIBITED_CONTENT")),
    Example("credit_held", "retried", 402, failed(402), {"retry-after": "0"}),
    Example("payment_required", "quota is spent", 402, failed(402)),
    Example("quota_spent", "quota is spent", 429, failed("insufficient_quota")),
    Example(
        "credit_spent",
        "quota is spent",
        400,
        anthropic("invalid_request_error", "Your credit balance is too low"),
    ),
    Example("key_rejected", "rejected its API key", 401, failed("invalid_api_key")),
    Example("not_found", "`upstream.api`", 404, failed("not_found")),
    Example(
        "stream_required", "`audit.stream: true`", 400, {"detail": "Stream must be set to true"}
    ),
    Example("prefix_required", "`upstream.prefill: prefix`", 400, {"message": LAST_ROLE}),
    Example("rate_limited", "retried", 200, failed(429)),
    Example("rate_limited_in_stream", "retried", 200, anthropic("rate_limit_error")),
    Example("server_failed", "retried", 529, anthropic("overloaded_error")),
    Example("rejected_in_stream", "Too long", 200, anthropic("invalid_request_error", "Too long.")),
    Example("failed_after_starting", "retried", 200, anthropic("overloaded_error")),
    Example("generation_failed", "retried", 200, ended("error")),
    Example("generation_failed", "retried", 200, ended("insufficient_system_resource")),
    Example("generation_failed", "retried", 200, ended("aborted")),
    Example(
        "rejected", "Unknown name", 400, [failed(400, 'Unknown name "seed": Cannot find field.')]
    ),
    Example("length_limit", "truncated", 200, ended("model_length")),
    Example("answered", "answered", 200, ended("stop")),
]
