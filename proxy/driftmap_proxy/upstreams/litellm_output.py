"""Writes what litellm returns as a reply in the client's API."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import Any

from driftmap_core.providers.events import EventParser, parse_json
from driftmap_proxy.apis import ClientApi
from driftmap_proxy.upstreams.base import UpstreamReply, broke_off
from driftmap_proxy.upstreams.replies import encode, event_reply

Json = dict[str, Any]


def is_stream(answer: Any) -> bool:
    return hasattr(answer, "__aiter__")


def as_json(answer: Any, *, exclude_none: bool = False) -> Json:
    if isinstance(answer, dict):
        return answer
    fields: Json = answer.model_dump(mode="json", exclude_none=exclude_none, warnings=False)
    return fields


def model_holder(event: Json) -> Json:
    """The part of an event, in any API, that names the model. Empty if none does."""
    holders = (event, event.get("message"), event.get("response"))
    return next((part for part in holders if isinstance(part, dict) and part.get("model")), {})


async def stream_reply(
    chunks: Any, api: ClientApi, correct: Callable[[Json], None], close: Callable[[], object]
) -> UpstreamReply:
    """`correct` is called on each event. It restores what litellm changed, or raises."""

    async def written() -> AsyncGenerator[bytes]:
        complete = False
        async for event in _events(chunks):
            correct(event)
            data = api.encode_event(event.get("type"), encode(event))
            complete = complete or bool(api.last_event.search(data))
            yield data
        if not complete:
            raise broke_off()
        yield api.stream_terminator

    def close_all() -> None:
        close()
        if hasattr(chunks, "aclose"):
            asyncio.ensure_future(chunks.aclose()).add_done_callback(asyncio.Future.exception)

    return await event_reply(written(), close_all)


async def _events(chunks: Any) -> AsyncIterator[Json]:
    """litellm gives objects for OpenAI's APIs, and server-sent events for Anthropic's."""
    parser = EventParser()
    async for chunk in chunks:
        if isinstance(chunk, bytes):
            for event in parser.feed(chunk):
                if isinstance(fields := parse_json(event.data), dict):
                    yield fields
        else:
            yield as_json(chunk, exclude_none=True)
