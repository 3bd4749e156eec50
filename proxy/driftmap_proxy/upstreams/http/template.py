"""Fills a body template. Values go into the parsed body, in one pass, so they stay text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from driftmap_core.settings.http_bot import HttpBot, Placeholder
from driftmap_policies.conversation import SEPARATOR
from driftmap_policies.formats import Fields
from driftmap_proxy.upstreams.http.conversation import Conversation, transcript
from driftmap_proxy.upstreams.http.sessions import Session

_PLACEHOLDER = re.compile(r"\{(" + "|".join(Placeholder) + r")\}")
_LISTS_OF_TURNS = (Placeholder.MESSAGES, Placeholder.HISTORY)


class Template:
    def __init__(self, config: HttpBot) -> None:
        self._body = config.body
        self.placeholders = config.placeholders

    def fill(self, fields: Fields, conversation: Conversation, session: Session) -> Any:
        values = self._texts(conversation, session) | {
            Placeholder.SESSION: session.id,
            Placeholder.TOOLS: fields.get("tools"),
            Placeholder.MODEL: fields.get("model"),
            Placeholder.TEMPERATURE: fields.get("temperature"),
            Placeholder.MAX_TOKENS: fields.get("max_completion_tokens") or fields.get("max_tokens"),
        }
        return _filled(self._body, values)

    def _texts(self, conversation: Conversation, session: Session) -> dict[Placeholder, Any]:
        """The system text goes to one place only, and so does each turn that the bot lacks."""
        system, turns = conversation.system, conversation.turns
        held = self.placeholders
        in_messages = bool(system) and Placeholder.SYSTEM not in held
        in_message = in_messages and Placeholder.MESSAGES not in held
        unsent = turns[session.turns_held :] if held.isdisjoint(_LISTS_OF_TURNS) else turns[-1:]
        return {
            Placeholder.SYSTEM: system,
            Placeholder.MESSAGES: [{"role": "system", "content": system}] * in_messages + turns,
            Placeholder.HISTORY: turns[:-1],
            Placeholder.MESSAGE: (system + SEPARATOR) * in_message + transcript(unsent),
        }


def _filled(template: Any, values: Mapping[Placeholder, Any]) -> Any:
    """A field whose placeholder has no value is left out, so that the bot's default holds."""
    if isinstance(template, dict):
        pairs = ((key, item, _filled(item, values)) for key, item in template.items())
        return {key: new for key, item, new in pairs if new is not None or item is None}
    if isinstance(template, list):
        return [_filled(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return values[Placeholder(whole[1])]
    return _PLACEHOLDER.sub(lambda match: _as_text(Placeholder(match[1]), values), template)


def _as_text(name: Placeholder, values: Mapping[Placeholder, Any]) -> str:
    value = values[name]
    if name in _LISTS_OF_TURNS:
        return transcript(value)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
