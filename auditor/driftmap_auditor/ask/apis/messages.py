"""Anthropic's Messages API."""

import json
from typing import Any

from driftmap_auditor.ask.apis.fields import (
    Json,
    count,
    function_of,
    pop_token_limit,
    text,
    tool_calls,
)
from driftmap_auditor.model.probes import Reply
from driftmap_core.providers.apis import ANTHROPIC_VERSION, DEFAULT_MAX_TOKENS
from driftmap_core.providers.events import parse_json
from driftmap_policies.conversation import SEPARATOR, SYSTEM_ROLES

HEADERS = {"anthropic-version": ANTHROPIC_VERSION}
_TOOL_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def request(chat: Json) -> Json:
    """This API has no log probabilities, so it is not asked for them."""
    fields = {name: v for name, v in chat.items() if name not in ("logprobs", "top_logprobs")}
    turns = fields["messages"]
    fields["messages"] = _turns([turn for turn in turns if turn["role"] not in SYSTEM_ROLES])
    if system := [turn["content"] for turn in turns if turn["role"] in SYSTEM_ROLES]:
        fields["system"] = SEPARATOR.join(system)
    fields["max_tokens"] = pop_token_limit(fields) or DEFAULT_MAX_TOKENS
    if stop := fields.pop("stop", None):
        fields["stop_sequences"] = stop if isinstance(stop, list) else [stop]
    if user := fields.pop("user", None):
        fields["metadata"] = {"user_id": user}
    if isinstance(fields.get("tools"), list):
        fields["tools"] = list(map(_tool, fields["tools"]))
    choice = _tool_choice(fields.pop("tool_choice", None))
    if fields.pop("parallel_tool_calls", True) is False:
        choice = {"type": "auto", **(choice or {}), "disable_parallel_tool_use": True}
    return fields | ({"tool_choice": choice} if choice else {})


def _turns(turns: list[Json]) -> list[Json]:
    """Turns of one role are joined, so that the results of parallel calls are in one."""
    joined: list[Json] = []
    for turn in turns:
        role = "assistant" if turn["role"] == "assistant" else "user"
        if joined and joined[-1]["role"] == role:
            joined[-1]["content"] += _blocks(turn)
        else:
            joined.append({"role": role, "content": _blocks(turn)})
    for turn in joined:
        if [block["type"] for block in turn["content"]] == ["text"]:
            said = turn["content"][0]["text"]
            # A prefill that ends in white space is rejected.
            turn["content"] = said.rstrip() if turn["role"] == "assistant" else said
    return joined


def _blocks(turn: Json) -> list[Json]:
    content = turn.get("content") or ""
    if turn["role"] == "tool":
        return [
            {"type": "tool_result", "tool_use_id": turn.get("tool_call_id"), "content": content}
        ]
    blocks = [{"type": "text", "text": content}] if content else []
    for call in turn.get("tool_calls") or ():
        function = function_of(call) or {}
        arguments = function.get("arguments") or {}
        arguments = parse_json(arguments) if isinstance(arguments, str) else arguments
        named = {"type": "tool_use", "id": call.get("id"), "name": function.get("name")}
        blocks.append(named | {"input": arguments or {}})
    return blocks


def _tool(tool: Any) -> Any:
    if (function := function_of(tool)) is None:
        return tool
    kept = {name: value for name, value in function.items() if name != "parameters"}
    return kept | {"input_schema": function.get("parameters") or {"type": "object"}}


def _tool_choice(choice: Any) -> Any:
    if function := function_of(choice):
        return {"type": "tool", "name": function.get("name")}
    return {"type": _TOOL_CHOICES.get(choice, choice)} if isinstance(choice, str) else choice


def reply(payload: Json) -> Reply:
    blocks, usage = payload["content"], payload.get("usage") or {}
    calls = [block for block in blocks if block["type"] == "tool_use"]
    given = [number for name in _INPUT_COUNTS if (number := count(usage.get(name))) is not None]
    return Reply(
        text=text("".join(block["text"] for block in blocks if block["type"] == "text")) or "",
        tool_calls=tool_calls((c.get("id"), c["name"], json.dumps(c["input"])) for c in calls),
        finish_reason="tool_calls" if calls else "stop",
        model=text(payload.get("model")),
        response_id=text(payload.get("id")),
        prompt_tokens=count(sum(given)) if given else None,
        completion_tokens=count(usage.get("output_tokens")),
        cached_tokens=count(usage.get("cache_read_input_tokens")),
        fingerprint=text(payload.get("system_fingerprint")),
    )
