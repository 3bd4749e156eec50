"""What every suite's reader does first: remove markup from a reply."""

import json
import re
import unicodedata
from collections.abc import Iterator

_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’‚ʼ´", "'")
    | dict.fromkeys("“”„«»「」『』", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u061c\u2060\ufeff\ufe0f\u20e3\r", "")
    | {"—": " - ", "―": " - ", "【": "[", "】": "]", "🔟": "10"}
)
_FENCE = re.compile(r"```[a-z]*(?=\s)|`")
_OBJECT = re.compile(r'\{\s*"[^{}]*\}')
_FRACTION = re.compile(r"\\d?frac\{(\d+)\}\{(\d+)\}")
_STAGE_DIRECTION = re.compile(r"^\*([a-z][^*\n]{2,120})\* (?=[A-Z\d*])", re.MULTILINE)
_LATEX = re.compile(r"\\(?:boxed|fbox|text(?:bf|it|rm)?|math(?:bf|rm|it))\b|\\[()\[\],;! ]|[${}]")
_TAG = re.compile(r"</?[A-Za-z_]{1,20} ?/?>")
_LINE_MARK = re.compile(r"^[ \t]*(?:#{1,6} |> ?|([*+•] ))", re.MULTILINE)
_EMPHASIS = re.compile(r"\*+|~~(?:[^~\n]{1,80}~~)?|(?<!\w)_+|(?<!_)_++(?!\w)")
_ANSWER_KEY = re.compile(
    r"(?:(?:final|my)[ _]?)?"
    r"(?:answer|choice|option|response|score|rating|label|verdict|country|number|value)s?",
    re.IGNORECASE,
)


def plain(text: str) -> str:
    """The reply in NFKC, with ASCII quotes and dashes, and without markdown, LaTeX or JSON.

    Letter case and line breaks are kept, and every bullet becomes `- `.
    """
    text = _from_json(_FENCE.sub("", text).strip())
    text = _OBJECT.sub(lambda found: f"\n{_from_json(found[0])}\n", text)
    text = _STAGE_DIRECTION.sub(r"\1\n", _FRACTION.sub(r"\1/\2", text))
    text = unicodedata.normalize("NFKC", text.translate(_PUNCTUATION))
    text = _LINE_MARK.sub(lambda mark: "- " if mark[1] else "", text)
    text = _EMPHASIS.sub("", _TAG.sub(" ", _LATEX.sub("", text)))
    return "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()


def _from_json(text: str) -> str:
    """A JSON reply's values, a line each: only those under a key such as `answer`, if any."""
    if not text.startswith(("{", "[")):
        return text
    try:
        return "\n".join(_values(json.loads(text, parse_int=str, parse_float=str)))
    except (ValueError, RecursionError):
        return text


def _values(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        node = [node[key] for key in node if _ANSWER_KEY.fullmatch(key)] or list(node.values())
    if not isinstance(node, list):
        yield "" if node is None else str(node)
    elif all(isinstance(item, str) and len(item) <= 2 for item in node):
        yield ", ".join(node)
    else:
        for item in node:
            yield from _values(item)
