"""An upstream's `http:` section, for a bot with an API of its own."""

import difflib
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import AfterValidator

from driftmap_core.schema import JsonObject, Section

_IN_BRACES = re.compile(r"\{(\w+)\}")
_TYPO_SIMILARITY = 0.85


class Placeholder(StrEnum):
    MESSAGE = "message"
    MESSAGES = "messages"
    HISTORY = "history"
    SYSTEM = "system"
    SESSION = "session"
    TOOLS = "tools"
    MODEL = "model"
    TEMPERATURE = "temperature"
    MAX_TOKENS = "max_tokens"


def _jmespath(path: str) -> str:
    try:
        jmespath.compile(path)
    except JMESPathError:
        raise ValueError(
            "should be a JMESPath expression, such as `data.answer` or `choices[0].text`"
        ) from None
    return path


def _template(body: dict[str, Any]) -> dict[str, Any]:
    names = set(_names_in_braces(body))
    for name in sorted(names - set(Placeholder)):
        if close := difflib.get_close_matches(name.lower(), Placeholder, 1, _TYPO_SIMILARITY):
            raise ValueError(f"`{{{name}}}` is not a placeholder; did you mean `{{{close[0]}}}`?")
    if names.isdisjoint((Placeholder.MESSAGE, Placeholder.MESSAGES)):
        raise ValueError('needs "{message}" or "{messages}" as a value, in quotes')
    return body


def _names_in_braces(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from _IN_BRACES.findall(value)
    elif isinstance(value, list):
        for item in value:
            yield from _names_in_braces(item)
    elif isinstance(value, dict):
        if (
            len(value) == 1
            and (name := next(iter(value))) in [*Placeholder]
            and value[name] is None
        ):
            raise ValueError(f'write "{{{name}}}" in quotes, or YAML reads it as a mapping')
        yield from _names_in_braces(list(value.values()))


JmesPath = Annotated[str, AfterValidator(_jmespath)]


class HttpBot(Section):
    """A bot with an API of its own. Each path is JMESPath, on the reply or on each event."""

    body: Annotated[JsonObject, AfterValidator(_template)]
    """The JSON to post, with placeholders such as `"{message}"` and `"{session}"`."""
    reply: JmesPath
    """The reply's text. From a stream, the matches are joined."""
    event: str | None = None
    """The only server-sent events that `reply` is tried on, by name. Unset, all."""
    done: JmesPath | None = None
    """True in the last event. If set, a stream that ends before that event is a failure."""
    tool_calls: JmesPath | None = None
    """A list of tool calls, each with `name` and `arguments`, perhaps under `function`."""
    session: JmesPath | None = None
    """The session's id, for a bot that issues its own. `{session}` is then empty at first."""
    model: JmesPath | None = None
    """The model's name, so that a change of model is noticed."""
    finish_reason: JmesPath | None = None
    """Why the reply ended, such as `length`, so that a reply that was cut off is not scored."""

    @property
    def placeholders(self) -> frozenset[Placeholder]:
        """Those that the body holds."""
        names = set(_names_in_braces(self.body))
        return frozenset(known for known in Placeholder if known in names)
