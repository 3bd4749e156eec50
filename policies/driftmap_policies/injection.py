"""Adds a policy's text to a request's bytes. `conversation` does the same to a parsed request."""

from driftmap_policies.body import Body, encode
from driftmap_policies.conversation import SEPARATOR, SYSTEM_ROLES, Inject
from driftmap_policies.scanner import ARRAY, NULL, OBJECT, STRING, Object, Value

_SEPARATOR = encode(SEPARATOR)[1:-1]


async def inject_into_messages(body: Body, messages: Value, text: str, inject: Inject) -> None:
    if inject == "user":
        if not await _join_first_user(body, messages, text, "text"):
            await _insert_user_message(body, messages, text)
        return
    raw, first = body.scanner.raw, messages.start + 1
    if raw[first] == OBJECT or raw[first := await body.scanner.after_space(first)] == OBJECT:
        message = await body.object(first, messages.depth + 1)
        if body.text(message, "role") in SYSTEM_ROLES and await _join(
            body, message, "content", text, "text", first=False
        ):
            return
    comma = b"," * (first < messages.end - 1)
    body.insert(first, encode({"role": "system", "content": text}) + comma)


async def inject_into_response(body: Body, text: str, inject: Inject) -> None:
    fields = body.root.fields
    if inject == "user" and body.kind("input") == STRING:
        await _join(body, body.root, "input", text, "input_text", first=True)
    elif (
        inject == "user"
        and body.kind("input") == ARRAY
        and await _join_first_user(body, fields["input"], text, "input_text")
    ):
        return
    elif body.kind("instructions") == ARRAY:
        await inject_into_messages(body, fields["instructions"], text, "system")
    else:
        await _join(body, body.root, "instructions", text, "input_text", first=False)


async def inject_into_system(body: Body, text: str, inject: Inject) -> None:
    if inject == "user":
        await inject_into_messages(body, body.root.fields["messages"], text, inject)
    else:
        await _join(body, body.root, "system", text, "text", first=False)


async def _join_first_user(body: Body, messages: Value, text: str, part_type: str) -> bool:
    async for message in body.objects(messages):
        if body.text(message, "role") == "user" and await _join(
            body, message, "content", text, part_type, first=True
        ):
            return True
    return False


async def _insert_user_message(body: Body, messages: Value, text: str) -> None:
    """It follows the system messages with which the conversation starts."""
    added = encode({"role": "user", "content": text})
    async for item in body.scanner.items(messages):
        is_object = item.kind == OBJECT
        role = body.text(await body.object(item.start, item.depth), "role") if is_object else None
        if role not in SYSTEM_ROLES:
            return body.insert(item.start, added + b",")
    return body.insert(messages.end - 1, b"," + added)


async def _join(
    body: Body, holder: Object, name: str, text: str, part_type: str, *, first: bool
) -> bool:
    """Adds the text to a field that lacks it. False for one that is no string, list or null."""
    content = holder.fields.get(name)
    if content and content.kind not in (STRING, ARRAY, NULL):
        return False
    if holder.shadowed:
        body.drop_shadowed(holder, name, "role")
    if content is None or content.kind == NULL or _is_empty_string(content):
        body.set(holder, name, text)
        return True
    if await _holds(body, content, text):
        return True
    if content.kind == STRING:
        added, separator = encode(text)[1:-1], _SEPARATOR
    else:
        added = encode({"type": part_type, "text": text})
        separator = b"" if await body.scanner.is_empty(content) else b","
    if first:
        body.insert(content.start + 1, added + separator)
    else:
        body.insert(content.end - 1, separator + added)
    return True


def _is_empty_string(value: Value) -> bool:
    return value.kind == STRING and value.end - value.start == 2


async def _holds(body: Body, content: Value, text: str) -> bool:
    if content.kind == STRING:
        return await body.scanner.contains(content, text)
    async for part in body.objects(content):
        held = part.fields.get("text")
        if held and held.kind == STRING and await body.scanner.contains(held, text):
            body.drop_shadowed(part, "text")
            return True
    return False
