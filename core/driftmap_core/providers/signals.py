"""Reads a reply's error, finish reason and `Retry-After`, wherever its provider puts them."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from driftmap_core.clock import now


@dataclass(frozen=True)
class ProviderError:
    message: str = ""
    codes: tuple[str, ...] = ()
    """Its `code`, `type` and `status`, as far as they are words; the most exact comes first."""
    status: int | None = None
    """An HTTP status given in the body, which a 200 can hold too."""
    param: str | None = None


def read_error(payload: Any, *, failed: bool = False) -> ProviderError | None:
    """The error in a reply or an event. If the request `failed`, the whole body may be one."""
    if isinstance(payload, list) and payload:  # Gemini wraps its error in an array
        payload = payload[0]
    holders = (payload, _first_choice(payload), _field(payload, "response"))
    error = next((found for holder in holders if (found := _field(holder, "error"))), None)
    if isinstance(error, dict) and not any(error.values()):  # some gateways always send the field
        error = None
    if error is None and (failed or _field(payload, "type") == "error"):
        error = payload or {}
    if error is None:
        return None
    if not isinstance(error, dict):
        return ProviderError(_message(error))
    named = [error.get(name) for name in ("code", "type", "status", "status_code")]
    numbers = [int(code) for code in map(str, named) if len(code) == 3 and code.isdecimal()]
    param = error.get("param")
    return ProviderError(
        _message(error.get("message") or error.get("detail")),
        tuple(code for code in named if isinstance(code, str) and code and not code.isdecimal()),
        next((number for number in numbers if 400 <= number < 600), None),
        param if isinstance(param, str) else None,
    )


def read_finish_reason(payload: Any) -> str | None:
    """In the provider's own word."""
    response = _field(payload, "response") or payload
    reasons = (
        _field(_first_choice(payload), "finish_reason"),
        _field(payload, "stop_reason"),
        _field(_field(payload, "delta"), "stop_reason"),
        _field(_field(response, "incomplete_details"), "reason"),
        _field(response, "status") if _field(response, "object") == "response" else None,
    )
    return next((reason for reason in reasons if reason and isinstance(reason, str)), None)


def read_retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. `Retry-After` is seconds or a date; OpenAI and Azure also give milliseconds."""
    if "retry-after" not in headers and "retry-after-ms" not in headers:
        return None
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / scale):
                return max(seconds, 0)
    with suppress(KeyError, ValueError, TypeError):
        return max((parsedate_to_datetime(headers["retry-after"]) - now()).total_seconds(), 0)
    return None


def _message(value: Any) -> str:
    """Text, or FastAPI's list of faults, which Mistral nests once more."""
    if isinstance(value, list):
        return "; ".join(filter(None, map(_message, value[:10])))
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    place = value.get("loc")
    said = _message(value.get("msg") or value.get("message") or value.get("detail"))
    return f"{'.'.join(map(str, place))}: {said}" if isinstance(place, list) else said


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, dict) else None


def _first_choice(payload: Any) -> Any:
    choices = _field(payload, "choices")
    return choices[0] if isinstance(choices, list) and choices else None
