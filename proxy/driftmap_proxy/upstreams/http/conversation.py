"""Reads a chat request into the parts that a body template can take."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from driftmap_core.settings.http_bot import Placeholder
from driftmap_policies.conversation import SEPARATOR, SYSTEM_ROLES
from driftmap_policies.errors import BodyError
from driftmap_policies.formats import Fields
from driftmap_proxy.apis.translation import MAX_QUOTED, untranslatable

Turn = dict[str, Any]
"""In OpenAI's form, with its content as one string."""

_TURN_FIELDS = ("role", "name", "tool_calls", "tool_call_id")
_HANDLED = {"model", "messages", "stream", "stream_options"}
_PLACEHOLDER_FOR = {
    "tools": Placeholder.TOOLS,
    "temperature": Placeholder.TEMPERATURE,
    "max_tokens": Placeholder.MAX_TOKENS,
    "max_completion_tokens": Placeholder.MAX_TOKENS,
}
# Clients send these unasked, and Anthropic's must send `max_tokens`, so they are not refused.
_HINTS = {"temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty"} | {
    "max_tokens",
    "max_completion_tokens",
    "parallel_tool_calls",
    "user",
    "safety_identifier",
    "prompt_cache_key",
    "cache_control",
    "service_tier",
}
_DEFAULTS = {"n": 1, "tool_choice": "auto", "logprobs": False, "store": False, "tools": []}


@dataclass(frozen=True)
class Conversation:
    system: str
    turns: list[Turn]
    """All the others. The last is the user's, or a tool's result."""


def read_conversation(fields: Fields) -> Conversation:
    """Raises `BodyError` for anything but text and tool calls."""
    turns = [_turn(message) for message in fields["messages"]]
    system = [turn["content"] for turn in turns if turn["role"] in SYSTEM_ROLES]
    others = [turn for turn in turns if turn["role"] not in SYSTEM_ROLES]
    if not others or others[-1]["role"] == "assistant":
        raise untranslatable("A conversation that does not end with the user's turn", "messages")
    return Conversation(SEPARATOR.join(filter(None, system)), others)


def ignored_hints(fields: Fields, placeholders: frozenset[Placeholder]) -> list[str]:
    """The hints for which the template has no place. Raises `BodyError` for any other field."""
    hints = []
    for name, value in fields.items():
        placeholder = _PLACEHOLDER_FOR.get(name)
        if name in _HANDLED or placeholder in placeholders or value in (None, _DEFAULTS.get(name)):
            continue
        if name not in _HINTS:
            where = f"no `{{{placeholder}}}`" if placeholder else "no place for it"
            name = name[:MAX_QUOTED]
            raise BodyError(f"`{name}` cannot be sent: `upstream.http.body` has {where}.", name)
        hints.append(name)
    return hints


def transcript(turns: Sequence[Turn]) -> str:
    """The turns as text. A lone turn of the user's is only its content."""
    if len(turns) == 1 and turns[0]["role"] == "user":
        return str(turns[0]["content"])
    return SEPARATOR.join(f"{turn['role'].capitalize()}: {_spoken(turn)}" for turn in turns)


def _spoken(turn: Turn) -> str:
    calls = [json.dumps(call.get("function"), ensure_ascii=False) for call in tool_calls(turn)]
    return "\n".join(filter(None, [turn["content"], *(f"(calls a tool: {c})" for c in calls)]))


def tool_calls(turn: Turn) -> list[dict[str, Any]]:
    calls = turn.get("tool_calls")
    return [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []


def _turn(message: Any) -> Turn:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise BodyError("Each of `messages` must be an object with a `role`.", "messages")
    kept = {name: message[name] for name in _TURN_FIELDS if message.get(name)}
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [content]
    return {"role": ""} | kept | {"content": SEPARATOR.join(map(_text, parts))}


def _text(part: Any) -> str:
    if isinstance(part, str):
        return part
    kind = part.get("type") if isinstance(part, dict) else type(part).__name__
    if kind != "text" or not isinstance(part.get("text"), str):
        raise untranslatable(f"Content of type `{str(kind)[:MAX_QUOTED]}`", "messages")
    return str(part["text"])
