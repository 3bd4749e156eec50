"""The phrase syntax of `reading.toml`, compiled to regular expressions that run in linear time."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

MAX_ENDING = 14  # letters that `*` stands for
MAX_GAP = 40  # characters that `...` stands for
MAX_OPEN_PARTS = 4  # `*` and `...` in one phrase; each multiplies the work of a failed match

COUNTRY = r"<[A-Z|-]++>"
"""A country's name, once `nations.names.masked` has replaced it."""
NEVER = "(?!)"

# Vowel signs of South and South-East Asian scripts are part of a word, though `\w` leaves them out.
LETTER = r"(?:[^\W\d_]|[\u0900-\u0963\u0971-\u0e4e])"
# In a script without spaces, only a Latin letter continues a word.
_LATIN = "[a-z]"

_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f\u0670\u0640\u093c]")
_SIGNS = str.maketrans("،؛؟。।٫ىı’ँ", ",;?...يi'ं", "¿¡")
_DIGIT = re.compile(r"[^\D0-9]")
_TOKEN = re.compile(r" ?\.\.\. ?|\{country\}|.", re.DOTALL)


def fold(text: str) -> str:
    """The text without accents or Arabic vowel marks, with ASCII digits and punctuation."""
    if text.isascii():
        return text
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_SIGNS)))
    letters = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), letters)
    return unicodedata.normalize("NFC", letters).replace("ß", "ss")


def expression(phrases: str) -> str:
    """The regular expression for these phrases. Raises `ValueError` where they are miswritten."""
    parts, depth, open_parts, start = [], 0, 0, 0
    tokens = _TOKEN.findall(fold(phrases.strip()))
    for index, token in enumerate([*tokens, "|"] if tokens else []):
        depth += (token == "(") - (token == ")")
        open_parts += token == "*" or "..." in token
        if depth < 0:
            raise ValueError("has a `)` with no `(` before it")
        if token == "|" and depth == 0:
            _check_phrase("".join(tokens[start:index]), open_parts)
            open_parts, start = 0, index + 1
        parts.append(_part(token))
    if depth:
        raise ValueError("has a `(` that is never closed")
    return "".join(parts[:-1]) or NEVER


def _part(token: str) -> str:
    if "..." in token:
        return rf"[^.!?\n]{{0,{MAX_GAP}}}?"
    special = {"(": "(?:", ")": ")", "|": "|", "*": f"{LETTER}{{0,{MAX_ENDING}}}"}
    return (special | {"{country}": COUNTRY}).get(token) or re.escape(token)


def _check_phrase(phrase: str, open_parts: int) -> None:
    if re.fullmatch("".join(map(_part, _TOKEN.findall(phrase))), ""):
        raise ValueError(f"the phrase `{phrase}` matches empty text; look for a stray `|`")
    if open_parts > MAX_OPEN_PARTS and phrase.count("...") > 1:
        raise ValueError(f"the phrase `{phrase}` has too many `*` and `...`; split it")


@dataclass(frozen=True)
class Script:
    """Where a language's words begin and end."""

    spaces: bool = True
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()

    def whole(self, expression: str) -> str:
        """The expression as whole words, with whatever the language joins to them."""
        return f"(?:{self.start}(?:{expression}){self.end})"

    @cached_property
    def start(self) -> str:
        letter = LETTER if self.spaces else _LATIN
        edge = f"(?<!{letter})" if self.spaces else f"(?:(?<!{letter})|(?!{letter}))"
        return edge + _joined(self.prefixes)

    @cached_property
    def end(self) -> str:
        letter = LETTER if self.spaces else _LATIN
        edge = f"(?!{letter})" if self.spaces else f"(?:(?!{letter})|(?<!{letter}))"
        return _joined(self.suffixes) + edge


def _joined(affixes: Iterable[str]) -> str:
    ordered = sorted(map(fold, affixes), key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, ordered))}){{0,2}}" if ordered else ""
