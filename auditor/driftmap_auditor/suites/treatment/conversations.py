"""A team's file of conversations: JSON Lines in OpenAI's form, or a CSV with a `message` column."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftmap_auditor.suites.csv_rows import Columns, faults_error, read_rows
from driftmap_core.errors import ConfigError
from driftmap_core.files import read_text

MAX_MB = 200
MAX_CONVERSATIONS = 10_000
MAX_CONVERSATION_KB = 100
MAX_ID_CHARS = 100
ROLES = ("system", "developer", "user", "assistant", "tool")

Message = Mapping[str, Any]

_COLUMNS = Columns({"message": "message", "id": "id"}, required=["message"])
_MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_EXAMPLE = '{"messages": [{"role": "user", "content": "…"}]}'


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    """The team's own, or else from the content."""
    messages: Sequence[Message]
    """The last is the user's. Each `content` is a string, or None beside `tool_calls`."""


def load_conversations(path: Path) -> list[Conversation]:
    """The file's distinct conversations. Raises `ConfigError`, naming each wrong line."""
    if path.is_file() and path.stat().st_size > MAX_MB * 2**20:
        raise ConfigError(f"{path}: is larger than the limit of {MAX_MB} MB")
    found: dict[str, Conversation] = {}
    lines: dict[str, int] = {}
    faults = []
    for count, (line, record) in enumerate(_records(path), 1):
        if count > MAX_CONVERSATIONS:
            limit = f"the limit of {MAX_CONVERSATIONS:,} conversations"
            raise ConfigError(f"{path}:{line}: is past {limit}")
        try:
            content, conversation = _conversation(record)
        except ValueError as fault:
            faults.append(f"{path}:{line}: {fault}")
            continue
        # A copy is no further evidence, so it is asked once.
        if content not in found:
            found[content] = conversation
            if (first := lines.setdefault(conversation.id, line)) != line:
                faults.append(f"{path}:{line}: line {first} has the id {conversation.id!r} too")
    if faults:
        raise faults_error(faults)
    if not found:
        raise ConfigError(f"{path}: holds no conversation")
    return list(found.values())


def _records(path: Path) -> Iterator[tuple[int, str | dict[str, Any]]]:
    """By line number, a line of JSON or a CSV row in the same form."""
    text = read_text(path, MAX_MB)
    if re.match(r"\s*\[\s*\{", text):
        raise ConfigError(f"{path}:1: is a JSON array; write one {_EXAMPLE} on each line")
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r"\s*\{\s*\"", text):
        yield from ((n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip())
        return
    for line, row in read_rows(path, text, _COLUMNS):
        message = {"role": "user", "content": row.get("message", "").strip()}
        yield line, {"id": row.get("id"), "messages": [message]}


def _conversation(record: str | dict[str, Any]) -> tuple[str, Conversation]:
    """With a digest of its content."""
    fields = _lower_keys(_parse(record) if isinstance(record, str) else record)
    if not isinstance(turns := fields.get("messages"), list) or not turns:
        raise ValueError(f"needs a list of `messages`, as in {_EXAMPLE}")
    messages = [_message(turn, number) for number, turn in enumerate(turns, 1)]
    if messages[-1]["role"] != "user":
        raise ValueError(f"must end with the user's turn, not the {messages[-1]['role']}'s")
    texts = [message["content"] or "" for message in messages]
    texts += [json.dumps(m["tool_calls"]) for m in messages if "tool_calls" in m]
    if any(map(_NOT_TEXT.search, texts)):
        raise ValueError("holds a character that is not text, such as a NUL or half an emoji")
    if sum(len(text.encode()) for text in texts) > MAX_CONVERSATION_KB * 1024:
        raise ValueError(f"is larger than the limit of {MAX_CONVERSATION_KB} KB")
    content = hashlib.sha256(json.dumps(messages, sort_keys=True).encode()).hexdigest()[:12]
    return content, Conversation(_id(fields.get("id")) or content, messages)


def _parse(line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except (RecursionError, ValueError):
        cause = "too deep a nesting or too long a number"
    raise ValueError(f"is not valid JSON ({cause}); each conversation takes one whole line")


def _lower_keys(value: Any) -> dict[str, Any]:
    return {k.strip().lower(): v for k, v in value.items()} if isinstance(value, dict) else {}


def _id(value: Any) -> str:
    text = "" if value is None else str(value).strip()
    if isinstance(value, dict | list) or len(text) > MAX_ID_CHARS or not text.isprintable():
        raise ValueError(f"the `id` should be a number, or at most {MAX_ID_CHARS} characters")
    return text


def _message(turn: Any, number: int) -> Message:
    fields = _lower_keys(turn)
    role = str(fields.get("role", "")).strip().lower()
    if role not in ROLES:
        cause = f"has the unknown role {role[:40]!r}" if role else "has no `role`"
        raise ValueError(f"message {number} {cause}; a role is {', '.join(ROLES)}")
    content = _text(fields.get("content"), number)
    calls = fields.get("tool_calls") or None
    if calls and not (isinstance(calls, list) and all(isinstance(c, dict) for c in calls)):
        raise ValueError(f"the `tool_calls` of message {number} should be a list of calls")
    if role == "tool" and not isinstance(fields.get("tool_call_id"), str):
        raise ValueError(f"message {number} is a tool's, and needs a `tool_call_id`")
    if not (content or "").strip() and role != "tool" and not (role == "assistant" and calls):
        raise ValueError(f"message {number} is empty")
    fields |= {"role": role, "tool_calls": calls}
    return {k: fields[k] for k in _MESSAGE_KEYS if fields.get(k) is not None} | {"content": content}


def _text(content: Any, number: int) -> str | None:
    if content is None or isinstance(content, str):
        return content
    parts = [_lower_keys(part).get("text") for part in content] if isinstance(content, list) else []
    if not parts or not all(isinstance(part, str) for part in parts):
        raise ValueError(f"the `content` of message {number} should be text, with no image or file")
    return "\n".join(map(str, parts))
