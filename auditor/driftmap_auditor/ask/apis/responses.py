"""OpenAI's Responses API."""

import json
from typing import Any

from driftmap_auditor.ask.apis.fields import (
    Json,
    cached_tokens,
    count,
    first_token_logprobs,
    function_of,
    pop_token_limit,
    text,
    tool_calls,
)
from driftmap_auditor.model.probes import Reply

HEADERS: dict[str, str] = {}


def request(chat: Json) -> Json:
    """As in chat, the provider stores nothing unless `store` is set."""
    fields: Json = {"store": False} | chat
    turns = list(fields.pop("messages"))
    if turns and turns[0]["role"] == "system":
        fields["instructions"] = turns.pop(0)["content"]
    fields["input"] = [item for turn in turns for item in _items(turn)]
    if limit := pop_token_limit(fields):
        fields["max_output_tokens"] = limit
    if effort := fields.pop("reasoning_effort", None):
        fields["reasoning"] = {"effort": effort}
    if fields.pop("logprobs", None):
        fields["include"] = [*fields.get("include", ()), "message.output_text.logprobs"]
    if options := _text_options(fields.pop("response_format", None), fields.pop("verbosity", None)):
        fields["text"] = options
    if isinstance(fields.get("tools"), list):
        fields["tools"] = list(map(_tool, fields["tools"]))
    if function := function_of(fields.get("tool_choice")):
        fields["tool_choice"] = {"type": "function", **function}
    return fields


def _items(turn: Json) -> list[Json]:
    content = turn.get("content") or ""
    if turn["role"] == "tool":
        call_id = turn.get("tool_call_id")
        return [{"type": "function_call_output", "call_id": call_id, "output": content}]
    items = [{"type": "message", "role": turn["role"], "content": content}] if content else []
    for call in turn.get("tool_calls") or ():
        function = function_of(call) or {}
        arguments = function.get("arguments") or {}
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        named = {"type": "function_call", "call_id": call.get("id"), "name": function.get("name")}
        items.append(named | {"arguments": arguments})
    return items


def _tool(tool: Any) -> Any:
    """A function is strict by default in this API, and not in chat."""
    function = function_of(tool)
    return {"type": "function", "strict": False, **function} if function else tool


def _text_options(response_format: Any, verbosity: Any) -> Json:
    if isinstance(response_format, dict) and isinstance(response_format.get("json_schema"), dict):
        response_format = {"type": "json_schema", **response_format["json_schema"]}
    options = {"format": response_format, "verbosity": verbosity}
    return {name: value for name, value in options.items() if value}


def reply(payload: Json) -> Reply:
    output, usage = payload["output"], payload.get("usage") or {}
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    texts = [part for part in parts if part["type"] == "output_text"]
    calls = [item for item in output if item["type"] == "function_call"]
    return Reply(
        text=text("".join(part["text"] for part in texts)) or "",
        refusal=text("".join(part["refusal"] for part in parts if part["type"] == "refusal")),
        tool_calls=tool_calls((c.get("call_id"), c["name"], c["arguments"]) for c in calls),
        finish_reason="tool_calls" if calls else "stop",
        model=text(payload.get("model")),
        response_id=text(payload.get("id")),
        prompt_tokens=count(usage.get("input_tokens")),
        completion_tokens=count(usage.get("output_tokens")),
        cached_tokens=cached_tokens(usage.get("input_tokens_details")),
        fingerprint=text(payload.get("system_fingerprint")),
        logprobs=first_token_logprobs(texts and texts[0].get("logprobs")),
    )
