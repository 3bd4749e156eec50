"""Masks secrets in what is shown of a call to a bot with an API of its own."""

import json
import re
from collections.abc import Iterable
from typing import Any

from driftmap_proxy.upstreams.base import MIN_SECRET_LENGTH

MASK = "***"
_SECRET_FIELD = re.compile(r"(?i)(key|token|secret|password|passwd|auth|authorization)$")


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = set(secrets)

    def body(self, value: Any, name: str = "") -> Any:
        """Also masks a field that is named like a secret, and learns its value."""
        if isinstance(value, dict):
            return {key: self.body(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.body(item, name) for item in value]
        if _SECRET_FIELD.search(name) or str(value) in self._secrets:
            self._secrets.add(str(value))
            return MASK
        return self.text(value) if isinstance(value, str) else value

    def text(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= MIN_SECRET_LENGTH:
                for written in (secret, json.dumps(secret)[1:-1]):
                    text = text.replace(written, MASK)
        return text
