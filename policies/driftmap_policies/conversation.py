"""Adds a policy's text to a conversation. No function here modifies its arguments."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from driftmap_policies.choice import choose_by_name
from driftmap_policies.policy import Policy

Inject = Literal["system", "user"]

SYSTEM_ROLES = ("system", "developer")
SEPARATOR = "\n\n"


def apply_policy(
    messages: Sequence[Any],
    policy: Policy,
    *,
    country: str | None = None,
    persona: str | None = None,
    inject: Inject = "system",
) -> list[Any]:
    """A new list of chat messages with the policy's text added.

    `country` is a code or an English name, and `persona` a name from the policy, or `none`. One
    that is missing or unknown is replaced by the policy's default.
    """
    choice = choose_by_name(policy, country, persona)
    text = policy.render(choice.country, choice.persona)
    return add_to_messages(messages, text, inject) if text else list(messages)


def add_to_messages(messages: Sequence[Any], text: str, inject: Inject = "system") -> list[Any]:
    """Adds the text near the start, so that later turns still match a vendor's prompt cache."""
    if inject == "user":
        if joined := _join_first_user(messages, text, "text"):
            return joined
        roles = enumerate(map(_role, messages))
        at = next((index for index, role in roles if role not in SYSTEM_ROLES), len(messages))
        return [*messages[:at], {"role": "user", "content": text}, *messages[at:]]
    # Many chat templates reject a second system message, so one that is there is extended.
    if messages and _role(messages[0]) in SYSTEM_ROLES:
        content = _join(messages[0].get("content"), text, "text", first=False)
        if content is not None:
            return [_with_content(messages[0], content), *messages[1:]]
    return [{"role": "system", "content": text}, *messages]


def add_to_response(request: Mapping[str, Any], text: str, inject: Inject) -> dict[str, Any]:
    """The fields of a Responses API request that change when the text is added."""
    given, instructions = request.get("input"), request.get("instructions")
    if inject == "user" and isinstance(given, str):
        return {"input": _join(given, text, "input_text", first=True)}
    if inject == "user" and isinstance(given, list):
        joined = _join_first_user(given, text, "input_text")
        if joined:
            return {"input": joined}
    if isinstance(instructions, list):
        return {"instructions": add_to_messages(instructions, text)}
    return {"instructions": _join(instructions, text, "input_text", first=False) or text}


def add_to_system(request: Mapping[str, Any], text: str, inject: Inject) -> dict[str, Any]:
    """The fields of a Messages API request that change when the text is added.

    The text follows the last `system` block, so a prefix marked with `cache_control` stays cached.
    """
    if inject == "user":
        return {"messages": add_to_messages(request["messages"], text, inject)}
    return {"system": _join(request.get("system"), text, "text", first=False)}


def _role(message: Any) -> Any:
    return message.get("role") if isinstance(message, dict) else None


def _with_content(message: dict[str, Any], content: Any) -> dict[str, Any]:
    return message if content is message.get("content") else {**message, "content": content}


def _join_first_user(messages: Sequence[Any], text: str, part_type: str) -> list[Any] | None:
    for at, message in enumerate(messages):
        if _role(message) == "user":
            content = _join(message.get("content"), text, part_type, first=True)
            if content is not None:
                return [*messages[:at], _with_content(message, content), *messages[at + 1 :]]
    return None


def _join(content: Any, text: str, part_type: str, *, first: bool) -> Any:
    """Adds the text to a message's content, which is returned as it is if it has the text.

    Returns None for content that is not a string, a list or None.
    """
    if content is None or content == "":
        return text
    if isinstance(content, str):
        if text in content:
            return content
        return text + SEPARATOR + content if first else content + SEPARATOR + text
    if not isinstance(content, list):
        return None
    texts = (part.get("text") for part in content if isinstance(part, dict))
    if any(isinstance(held, str) and text in held for held in texts):
        return content
    part = {"type": part_type, "text": text}
    return [part, *content] if first else [*content, part]
