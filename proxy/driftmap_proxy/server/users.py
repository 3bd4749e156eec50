"""Finds what in a request's body stands for its user, for a request that names none in a header."""

import re
from collections.abc import AsyncIterator
from hashlib import blake2b

from driftmap_policies.body import Body
from driftmap_policies.outline import STRING_CONTENT
from driftmap_policies.scanner import ARRAY, OBJECT, STRING, WINDOW, Object, Value

_BACKSLASH = ord("\\")
_NUMBER_STARTS = b"-123456789"


def _opening_pattern(text: bytes, space: bytes) -> re.Pattern[bytes]:
    """Matches a first user message, after at most one system message. Its group is the text."""
    turn = rb'_\{_"role":_"%s",_"content":_"%s"_\}'.replace(b"_", space)
    system, user = turn % (b"(?:system|developer)", text), turn % (b"user", b"(%s)" % text)
    return re.compile(rb"\[(?:%s,|)%s" % (system, user))


# The first is twice as fast, and fails where a text holds a quotation mark.
_SIMPLE_OPENING = _opening_pattern(rb'[^"]*+(?<!\\)', b" ?+")
_USUAL_OPENING = _opening_pattern(STRING_CONTENT, rb"\s*+")
_NAMING = frozenset(("user", "safety_identifier", "metadata"))


def usual_user_key(body: Body) -> bytes | None:
    """What `user_key` gives, in a tenth of its time, for the usual bodies. None for the rest."""
    fields = body.root.fields
    if not _NAMING.isdisjoint(fields):
        return _name(body, body.root, "user") or None
    if (turns := fields.get("messages")) is None:
        return None
    raw, start, end = body.scanner.raw, turns.start, turns.start + 2 * WINDOW
    found = _SIMPLE_OPENING.match(raw, start, end) or _USUAL_OPENING.match(raw, start, end)
    if found is None or len(text := found[1]) > WINDOW // 2:
        return None
    if _BACKSLASH not in text:
        return text
    string = Value(STRING, found.start(1) - 1, found.end(1) + 1, turns.depth + 2)
    return body.scanner.text(string).encode(errors="surrogatepass")


async def user_key(body: Body) -> bytes:
    """The body's user field, else its first user message, or a digest of a long one."""
    if named := await _named_user(body):
        return named
    start, digest = b"", blake2b()
    async for string in _opening(body):
        async for piece in body.scanner.utf16(string):
            digest.update(piece)
            start += piece if len(start) <= WINDOW else b""
    if len(start) > WINDOW:
        return digest.digest()
    return start.decode("utf-16-le", "surrogatepass").encode(errors="surrogatepass")


async def _named_user(body: Body) -> bytes:
    """OpenAI's `user` or its successor, or Anthropic's `metadata.user_id`."""
    if named := _name(body, body.root, "user") or _name(body, body.root, "safety_identifier"):
        return named
    metadata = body.root.fields.get("metadata")
    if metadata and metadata.kind == OBJECT:
        return _name(body, await body.object(metadata.start, metadata.depth), "user_id")
    return b""


def _name(body: Body, holder: Object, field: str) -> bytes:
    value = holder.fields.get(field)
    if value and value.kind in _NUMBER_STARTS:
        return bytes(body.scanner.raw[value.start : min(value.end, value.start + WINDOW)])
    return (body.text(holder, field) or "").encode(errors="surrogatepass")


async def _opening(body: Body) -> AsyncIterator[Value]:
    """The strings of the first user message, whether it is sent as a string or as parts."""
    fields = body.root.fields
    content = fields.get("messages") or await _stored_id(body) or fields.get("input")
    if content and content.kind == ARRAY:
        content = await _first_user_content(body, content)
    if content and content.kind == STRING:
        yield content
    elif content and content.kind == ARRAY:
        async for part in body.objects(content):
            if (text := part.fields.get("text")) and text.kind == STRING:
                yield text


async def _stored_id(body: Body) -> Value | None:
    """A conversation that the upstream stores has its id in place of its first message."""
    stored = body.root.fields.get("conversation")
    if stored and stored.kind == OBJECT:
        stored = (await body.object(stored.start, stored.depth)).fields.get("id")
    return stored if stored and stored.kind == STRING else None


async def _first_user_content(body: Body, turns: Value) -> Value | None:
    async for turn in body.objects(turns):
        if body.text(turn, "role") == "user":
            return turn.fields.get("content")
    return None
