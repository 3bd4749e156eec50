"""The APIs that a bot can speak."""

from enum import StrEnum

ANTHROPIC_VERSION = "2023-06-01"
"""The value of `anthropic-version`, which the Messages API requires."""
DEFAULT_MAX_TOKENS = 4096
"""For the Messages API, which requires a limit. Every Claude model accepts this one."""


class Api(StrEnum):
    CHAT = "chat"
    RESPONSES = "responses"
    MESSAGES = "messages"

    @property
    def path(self) -> str:
        """Below the base URL."""
        return "chat/completions" if self is Api.CHAT else self.value
