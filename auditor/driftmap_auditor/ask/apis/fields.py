"""Reads the values of a reply that all the APIs have, in a form that can be stored."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

MAX_KEPT_CHARS = 200_000
MAX_LOGPROBS = 20
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")  # PostgreSQL takes no NUL, and UTF-8 no half pair


def text(value: Any) -> str | None:
    if not value or not isinstance(value, str):
        return None
    if len(value) > MAX_KEPT_CHARS:  # the answer may stand at either end
        value = f"{value[: MAX_KEPT_CHARS // 2]} […] {value[-MAX_KEPT_CHARS // 2 :]}"
    return _UNSTORABLE.sub("\ufffd", value)


def count(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**31 else None


def cached_tokens(details: Any) -> int | None:
    return count(details.get("cached_tokens")) if isinstance(details, dict) else None


def first_token_logprobs(tokens: Any) -> tuple[tuple[str, float], ...]:
    """Empty unless they are in OpenAI's form."""
    try:
        listed = (tokens[0].get("top_logprobs") or tokens[:1])[:MAX_LOGPROBS]
        pairs = [(text(each["token"]) or "", float(each["logprob"])) for each in listed]
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        return ()
    return tuple((token, min(value, 0.0)) for token, value in pairs if math.isfinite(value))


def tool_calls(calls: Iterable[tuple[Any, Any, Any]]) -> str | None:
    """Each id, name and JSON text of arguments, as chat's `tool_calls`."""
    listed = [
        {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for call_id, name, arguments in calls
    ]
    return text(json.dumps(listed)) if listed else None


def function_of(item: Any) -> Json | None:
    """The `function` of a tool, a tool choice or a tool call in chat's form."""
    function = item.get("function") if isinstance(item, dict) else None
    return function if isinstance(function, dict) else None


def pop_token_limit(fields: Json) -> Any:
    older = fields.pop("max_tokens", None)
    return fields.pop("max_completion_tokens", older)
