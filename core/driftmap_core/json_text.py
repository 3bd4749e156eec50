"""Parses JSON as the standard library does, in about half the time."""

import json
from typing import Any

from pydantic_core import from_json


def loads(text: str | bytes) -> Any:
    """Raises what `json.loads` raises."""
    try:
        return from_json(text)
    except (ValueError, TypeError):  # also for half a surrogate pair, a BOM, or deep nesting
        return json.loads(text)
