"""Joins the events of a stream into the reply that the same API gives when it does not stream."""

from collections.abc import Callable, Sequence
from typing import Any

from driftmap_core.providers.apis import Api
from driftmap_core.providers.events import DONE, Event, parse_json, parser_for
from driftmap_core.providers.signals import read_error

Json = dict[str, Any]

_LAST_RESPONSE_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_CHAT_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")


class IncompleteStreamError(Exception):
    """The stream ended without its last event, so its text may be cut anywhere."""


def parse_reply(api: Api, content_type: str, body: bytes) -> Any:
    """A whole body as a plain reply's JSON; None if it is in no form of this API.

    A stream that reports an error gives that error. Raises `IncompleteStreamError`.
    """
    parser = parser_for(content_type)
    if parser is None:
        return parse_json(body)
    events = [*parser.feed(body), *parser.feed(b"")]
    payloads = [fields for event in events if isinstance(fields := parse_json(event.data), dict)]
    if failure := next((fields for fields in payloads if read_error(fields)), None):
        return failure
    if not any(is_last_event(api, event) for event in events):
        raise IncompleteStreamError
    try:
        return _JOINERS[api](payloads)
    except (AttributeError, LookupError, TypeError):
        return None


def is_last_event(api: Api, event: Event) -> bool:
    """Whether a stream that ends after this event is complete."""
    fields = parse_json(event.data)
    if not isinstance(fields, dict):
        return event.data == DONE and api is Api.CHAT
    if api is Api.RESPONSES:
        return fields.get("type") in _LAST_RESPONSE_EVENTS
    if api is Api.MESSAGES:
        return fields.get("type") == "message_stop"
    choices = fields.get("choices")
    return isinstance(choices, list) and any(
        isinstance(choice, dict) and choice.get("finish_reason") for choice in choices
    )


def _join_chat(chunks: Sequence[Json]) -> Json:
    reply: Json = {}
    choice: Json = {"index": 0, "finish_reason": None}
    deltas: list[Json] = []
    logprobs: list[Json] = []
    for chunk in chunks:
        reply |= {name: value for name, value in chunk.items() if value}
        for part in chunk.get("choices") or ():
            if not part.get("index"):
                deltas.append(part.get("delta") or {})
                logprobs += (part.get("logprobs") or {}).get("content") or ()
                choice["finish_reason"] = part.get("finish_reason") or choice["finish_reason"]
    message: Json = {"role": "assistant", "content": None}
    for name in _CHAT_TEXTS:
        if text := "".join(_delta_text(delta.get(name)) for delta in deltas):
            message[name] = text
    if calls := _join_tool_calls([c for delta in deltas for c in delta.get("tool_calls") or ()]):
        message["tool_calls"] = calls
    choice |= {"message": message} | ({"logprobs": {"content": logprobs}} if logprobs else {})
    return reply | {"object": "chat.completion", "choices": [choice] if deltas else []}


def _delta_text(content: Any) -> str:
    if isinstance(content, list):  # Mistral's reasoning models send parts
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _join_tool_calls(parts: Sequence[Json]) -> list[Json]:
    calls: list[Json] = []
    by_index: dict[int | None, Json] = {}
    for part in parts:
        call = by_index.get(part.get("index"))
        # Gemini gives parallel calls one index, or none, so a new id also starts a new call.
        if call is None or (part.get("id") and call["id"] not in (None, part["id"])):
            call = {"id": None, "type": "function", "function": {"name": "", "arguments": ""}}
            calls.append(call)
            by_index[part.get("index")] = call
        function = part.get("function") or {}
        call["id"] = part.get("id") or call["id"]
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += function.get("arguments") or ""
    return calls


def _join_response(events: Sequence[Json]) -> Json:
    response: Json = next(e for e in events if e.get("type") in _LAST_RESPONSE_EVENTS)["response"]
    # Some servers leave the output out of the last event.
    items = [e["item"] for e in events if e.get("type") == "response.output_item.done"]
    return response | {"output": response.get("output") or items}


def _join_message(events: Sequence[Json]) -> Json:
    message: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        match event.get("type"):
            case "message_start":
                message |= event["message"]
                usage |= message.get("usage") or {}
            case "content_block_start":
                blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                block = blocks[event["index"]]
                for name in ("text", "thinking", "signature", "partial_json"):
                    if name in event["delta"]:
                        block[name] = block.get(name, "") + event["delta"][name]
            case "message_delta":
                message |= event["delta"]
                usage |= {name: n for name, n in (event.get("usage") or {}).items() if n}
    for block in blocks.values():
        if arguments := block.pop("partial_json", ""):
            block["input"] = parse_json(arguments) or {}
    return message | {"content": list(blocks.values()), "usage": usage}


_JOINERS: dict[Api, Callable[[Sequence[Json]], Json]] = {
    Api.CHAT: _join_chat,
    Api.RESPONSES: _join_response,
    Api.MESSAGES: _join_message,
}
