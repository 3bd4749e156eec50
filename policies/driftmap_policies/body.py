"""A request's JSON, parsed once and edited in place, so that unchanged parts keep their bytes."""

import json
import re
from collections.abc import Mapping
from typing import Any, NoReturn

from driftmap_policies.errors import BodyError

MAX_BRACKETS = 1_000_000  # an empty list is 2 bytes to send and about 60 to hold
_UNIQUE_FIELDS = ("model", "messages", "instructions", "input", "system")

_OPEN = re.compile(r"[ \t\n\r]*\{[ \t\n\r]*")
_FIELD = re.compile(r'("(?:[^"\\]++|\\.)*+")[ \t\n\r]*:[ \t\n\r]*')
_AFTER_FIELD = re.compile(r"[ \t\n\r]*(?:(,)[ \t\n\r]*|\}[ \t\n\r]*\Z)")
_BEFORE_ITEM = re.compile(r"[ \t\n\r]*[\[,]?[ \t\n\r]*")


def _reject_constant(name: str) -> NoReturn:
    raise BodyError(f"The body is not valid JSON: {name} is not a number.")


_decode = json.JSONDecoder(parse_constant=_reject_constant).raw_decode
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Body:
    """The top-level object of a request. Raises `BodyError`."""

    __slots__ = ("_raw", "_spans", "_text", "fields")

    def __init__(self, raw: bytes, max_depth: int) -> None:
        self._raw = raw
        self._spans: dict[str, tuple[int, int]] = {}
        self.fields: dict[str, Any] = {}
        if len(raw) > MAX_BRACKETS and raw.count(b"[") + raw.count(b"{") > MAX_BRACKETS:
            raise BodyError(f"The body holds more than {MAX_BRACKETS:,} opening brackets.")
        try:
            self._text = raw.decode("utf-8", "surrogatepass").removeprefix("\ufeff")
            self._parse()
            too_deep = len(raw) > 2 * max_depth and _deeper_than(self.fields, max_depth)
        except RecursionError:
            too_deep = True
        except UnicodeDecodeError as error:
            raise BodyError(f"The body is not UTF-8 text, at byte {error.start}.") from None
        except json.JSONDecodeError as error:
            raise BodyError(f"The body is not valid JSON: {error}.") from None
        except ValueError:
            raise BodyError("The body holds a number with too many digits.") from None
        if too_deep:
            raise BodyError(f"The body is nested deeper than the limit of {max_depth} levels.")

    def _parse(self) -> None:
        text = self._text
        step = _OPEN.match(text)
        while step and (field := _FIELD.match(text, step.end())):
            name = _decode(field[1])[0]
            if name in self.fields and name in _UNIQUE_FIELDS:
                # Parsers differ on which one counts, so the other could bypass the policy.
                raise BodyError(f"`{name}` is given twice.", name)
            self.fields[name], end = _decode(text, field.end())
            self._spans[name] = field.end(), end
            step = _AFTER_FIELD.match(text, end)
            if step and not step[1]:
                return
        if json.loads(text) != {}:
            raise BodyError("The body must be a JSON object.")

    def edited(self, changes: Mapping[str, Any]) -> bytes:
        """The body with these fields set. A list may have one item replaced or inserted."""
        try:
            edits = [edit for name, new in changes.items() if (edit := self._edit(name, new))]
        except ValueError:
            raise BodyError("The message that a policy joins holds too large a number.") from None
        if not edits:
            return self._raw
        pieces, kept = [], 0
        for start, end, text in sorted(edits):
            pieces += [self._text[kept:start], text]
            kept = end
        pieces.append(self._text[kept:])
        if not self.fields:
            pieces[1] = pieces[1].removeprefix(",")
        # Half a surrogate pair has no UTF-8 form, and its backslash escape is JSON's too.
        return "".join(pieces).encode("utf-8", "backslashreplace")

    def _edit(self, name: str, new: Any) -> tuple[int, int, str] | None:
        if name not in self.fields:
            end = self._text.rindex("}")
            return end, end, f",{_encode(name)}:{_encode(new)}"
        old, (start, end) = self.fields[name], self._spans[name]
        if not (isinstance(old, list) and isinstance(new, list)):
            return None if new == old else (start, end, _encode(new))
        at = next((at for at, item in enumerate(old) if item is not new[at]), None)
        if at is None:
            appended = "," * bool(old) + _encode(new[-1]) if len(new) > len(old) else None
            return (end - 1, end - 1, appended) if appended else None
        start = _next_item(self._text, start)
        for _ in range(at):
            start = _next_item(self._text, _decode(self._text, start)[1])
        if len(new) > len(old):
            return start, start, _encode(new[at]) + ","
        return start, _decode(self._text, start)[1], _encode(new[at])


def _next_item(text: str, position: int) -> int:
    match = _BEFORE_ITEM.match(text, position)
    return match.end() if match else position


def _deeper_than(fields: dict[str, Any], limit: int) -> bool:
    level: list[Any] = [fields]
    for _ in range(limit):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
