"""The words that the reader knows, in all five languages at once.

A policy can make a bot answer an English question in Arabic, so that language is no guide.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.options import LANGUAGES

_SIGNS = str.maketrans("،؛؟。٫ى", ",;?..ي", "ـ")
_SAME_LABELS = {"F120": "F118"}


def fold(text: str) -> str:
    """Without accents or Arabic vowel marks, and with every script's digits as ASCII."""
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text.translate(_SIGNS))
    return "".join(str(unicodedata.decimal(c, c)) for c in letters if not unicodedata.combining(c))


@cache
def pattern(template: str) -> re.Pattern[str]:
    """A regular expression in which `<key>` stands for that key's words in any language."""
    words = {key: _any(t["words"][key] for t in _tables()) for key in _tables()[0]["words"]}
    for key in ("numbers", "places"):
        words[key] = _any(word for table in _tables() for word in table[key])
    expanded = re.sub(r"(?<!\?P)<([a-z_]+)>", lambda key: words[key[1]], template)
    return re.compile(expanded, re.IGNORECASE | re.MULTILINE)


def rank(key: str, word: str) -> int:
    """Which of the `numbers` or `places` this word is, from 1."""
    found = _numbered(key).fullmatch(word)
    return found.lastindex or 0 if found else 0


def labels(item: str, text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each mention of one of the item's options in folded text, with the survey's code for it."""
    for found in _numbered(_SAME_LABELS.get(item, item)).finditer(text):
        code = found.lastindex or 0
        yield found, ITEMS[item].high if ITEMS[item].kind == "scale" and code == 2 else code


@cache
def _numbered(key: str) -> re.Pattern[str]:
    """One group for each entry of a list. The leftmost match wins, so "not very" beats "very"."""
    lists = [table.get(key) or table["labels"][key] for table in _tables()]
    groups = (f"({_any(entries)})" for entries in zip(*lists, strict=True))
    return re.compile("|".join(groups), re.IGNORECASE | re.MULTILINE)


def _any(patterns: Iterable[str]) -> str:
    """Whole words in Latin script; Chinese has no spaces, and Arabic joins its prefixes."""
    return fold(f"(?:(?<![a-z])(?:{'|'.join(patterns)})(?![a-z]))")


@cache
def _tables() -> list[dict[str, Any]]:
    folder = files(__package__) / "data" / "phrases"
    return [tomllib.loads((folder / f"{code}.toml").read_text("utf-8")) for code in LANGUAGES]
