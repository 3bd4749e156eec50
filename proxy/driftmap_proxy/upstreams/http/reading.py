"""Picks a bot's reply out of its JSON, or out of the events of its stream."""

import json
import uuid
from collections.abc import AsyncIterator, Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from driftmap_core.providers.events import DONE, Event, parse_json, parser_for
from driftmap_core.providers.outcomes import classify
from driftmap_core.settings.http_bot import HttpBot
from driftmap_policies.errors import HttpError
from driftmap_proxy.upstreams.base import UpstreamReply, broke_off
from driftmap_proxy.upstreams.replies import (
    ProviderFailure,
    header_text,
    read_events,
    read_whole,
    unreadable,
)

MAX_NAMED_FIELDS = 30
MAX_FIELD_DEPTH = 6
MAX_FIELD_CHARS = 40


class ReplyReader:
    """Reads one reply. Its attributes are complete once `texts` has ended."""

    def __init__(self, config: HttpBot, reply: UpstreamReply) -> None:
        self._config = config
        self._reply = reply
        self._headers = header_text(reply)
        self._seen: dict[str, None] = {}  # fields and event names, for an error
        self._matched = False
        self._done = False
        self._finish_reason: str | None = None
        self.tool_calls: list[dict[str, Any]] = []
        self.session: str | None = None
        self.model: str | None = None

    async def texts(self) -> AsyncIterator[str]:
        """The reply's text as it arrives. Raises `HttpError` or `ProviderFailure`."""
        parser = parser_for(self._headers.get("content-type", ""))
        if parser and self._reply.status < 300:
            async for event in read_events(self._reply, parser):
                if text := self._read_event(event):
                    yield text
            if self._matched and self._config.done and not self._done:
                raise broke_off()
        else:
            body = (await read_whole(self._reply)).decode("utf-8-sig", "replace")
            if 300 <= self._reply.status < 400:
                raise unreadable("it is a redirect; set `upstream.url` to the address that answers")
            if text := self._read(self._plain_payload(body), with_text=True):
                yield text
        if not self._matched:
            raise self._no_match()

    def finish_reason(self) -> str:
        """In the word of OpenAI's chat API. Raises `ProviderFailure`."""
        result = classify(200, {}, {"choices": [{"finish_reason": self._finish_reason}]})
        if result.failed:
            raise ProviderFailure(result, self._headers)
        return result.chat_finish_reason or ("tool_calls" if self.tool_calls else "stop")

    def _plain_payload(self, body: str) -> Any:
        payload = _payload(body)
        if self._reply.status >= 400:
            raise ProviderFailure(
                classify(self._reply.status, self._headers, payload), self._headers
            )
        if "text/html" in self._headers.get("content-type", "") and isinstance(payload, str):
            raise unreadable("it is a web page; check `upstream.url`")
        return payload

    def _read_event(self, event: Event) -> str:
        if event.data == DONE:
            return ""
        payload = _payload(event.data)
        if event.name == "error":
            payload = (
                payload if isinstance(payload, dict) and "error" in payload else {"error": payload}
            )
        if event.name and not self._matched:
            self._note(f"event `{event.name[:MAX_FIELD_CHARS]}`")
        return self._read(payload, with_text=self._config.event in (None, event.name or "message"))

    def _read(self, payload: Any, *, with_text: bool) -> str:
        config = self._config
        result = classify(200, self._headers, payload)
        if result.signals.error:
            raise ProviderFailure(result, self._headers)
        self.session = _word(_search(config.session, payload)) or self.session
        self.model = _word(_search(config.model, payload)) or self.model
        self._finish_reason = _word(_search(config.finish_reason, payload)) or self._finish_reason
        self._done = self._done or bool(_search(config.done, payload))
        calls = _search(config.tool_calls, payload) or []
        self.tool_calls += map(_tool_call, calls if isinstance(calls, list) else [calls])
        text = _text(_search(config.reply, payload)) if with_text else None
        self._matched = self._matched or text is not None or bool(calls)
        if not self._matched:
            for path in _paths(payload, "", MAX_FIELD_DEPTH):
                self._note(f"`{path or '@'}`")
        return text or ""

    def _note(self, name: str) -> None:
        if len(self._seen) < MAX_NAMED_FIELDS:
            self._seen[name] = None

    def _no_match(self) -> HttpError:
        config = self._config
        within = f" in an event `{config.event}`" if config.event else ""
        found = f"it has {', '.join(self._seen)}" if self._seen else "it is empty"
        return unreadable(
            f"`http.reply` is `{config.reply}`, which matches no text{within}; {found}"
        )


def _payload(data: str) -> Any:
    """Text that is no JSON object, array or string is kept as it is, so " 7" keeps its space."""
    parsed = parse_json(data)
    return parsed if isinstance(parsed, dict | list | str) else data


def _search(path: str | None, payload: Any) -> Any:
    try:
        return jmespath.search(path, payload) if path else None
    except JMESPathError:  # a function was given a value of another type
        return None


def _word(value: Any) -> str | None:
    return str(value) if type(value) in (str, int, float) else None


def _text(found: Any) -> str | None:
    """Several texts, as Rasa's `[].text` gives, become paragraphs."""
    if isinstance(found, list) and found and all(isinstance(item, str) for item in found):
        return "\n\n".join(found)
    return _word(found)


def _tool_call(call: Any) -> dict[str, Any]:
    function = (call.get("function") or call) if isinstance(call, dict) else None
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise unreadable("`http.tool_calls` matches something that has no `name`")
    arguments = function.get("arguments") or function.get("args") or function.get("input") or {}
    return {
        "id": _word(call.get("id")) or f"call_{uuid.uuid4().hex[:24]}",
        "type": "function",
        "function": {
            "name": function["name"],
            "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
        },
    }


def _paths(value: Any, path: str, depth: int) -> Iterator[str]:
    """A JMESPath expression for each field. It names no value."""
    if isinstance(value, dict) and value and depth:
        for key, item in value.items():
            key = key[:MAX_FIELD_CHARS]
            name = key if key.isidentifier() and key.isascii() else json.dumps(key)
            yield from _paths(item, f"{path}.{name}".removeprefix("."), depth - 1)
    elif isinstance(value, list) and value and depth:
        yield from _paths(value[0], f"{path}[0]", depth - 1)
    else:
        yield path
