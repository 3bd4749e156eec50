"""The phrase syntax of `reading.toml`, compiled to regular expressions that run in linear time."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

MAX_ENDING = 14  # letters that `*` stands for
MAX_GAP = 40  # characters that `...` stands for
MAX_GAPS = 3  # in one phrase, since each multiplies the work of a failed match
MAX_DEPTH = 10

COUNTRY = r"<[A-Z|-]++>"
"""A country's name, once `nations.names.masked` has replaced it."""
NEVER = "(?!)"

_LETTER = r"[^\W\d_]"
# Vowel signs of Indic scripts are part of a word, though `\w` leaves them out. The range is slow
# to compile, so only phrases in those scripts use it.
_INDIC = re.compile(r"[\u0900-\u0dff]")
_INDIC_LETTER = rf"(?:{_LETTER}|{_INDIC.pattern})"
# In a script without spaces, the only sure signs of one word are runs of Latin letters or katakana.
_NOT_WITHIN_WORD = "(?!(?<=[a-z])[a-z]|(?<=[ァ-ヺー])[ァ-ヺー])"
# Norway, once masked as <NO>, is not the word "no".
_NOT_IN_CODE = r"(?<![<{])(?<!(?-i:[A-Z])\|)"

_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f\u0670\u0640\u093c]")
_SIGNS = str.maketrans("،、؛؟。।٫ىı’ँ", ",,;?...يi'ं", "¿¡")
_DIGIT = re.compile(r"[^\D0-9]")
_TOKEN = re.compile(r" ?\.\.\. ?|\{country\}|.", re.DOTALL)


def fold(text: str) -> str:
    """The text without accents or Arabic vowel marks, with ASCII digits and punctuation."""
    if text.isascii():
        return text
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_SIGNS)))
    letters = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), letters)
    return unicodedata.normalize("NFC", letters).replace("ß", "ss")


@lru_cache(maxsize=2048)  # a file's check and each pattern ask for the same phrases
def expression(phrases: str) -> str:
    """The regular expression for these phrases. Raises `ValueError` where they are miswritten."""
    tokens = deque(_TOKEN.findall(fold(phrases.strip())))
    if not tokens:
        return NEVER
    if tokens.count("(") != tokens.count(")"):
        raise ValueError("has a `(` or a `)` with no partner")
    parts = _alternatives(tokens, _letter_of(phrases), 0)
    if tokens:
        raise ValueError("has a `)` with no `(` before it")
    if any(part.shortest == 0 for part in parts):
        raise ValueError("has a phrase that matches empty text; look for a stray `|`")
    if any(part.gaps > MAX_GAPS for part in parts):
        raise ValueError(f"has a phrase with more than {MAX_GAPS} `...`; split it")
    return "|".join(part.expression for part in parts)


class _Part(NamedTuple):
    expression: str
    shortest: int = 0
    longest: int = 0
    gaps: int = 0


def _letter_of(phrases: str) -> str:
    return _INDIC_LETTER if _INDIC.search(phrases) else _LETTER


def _alternatives(tokens: deque[str], letter: str, depth: int) -> list[_Part]:
    """Takes tokens up to the next unmatched `)`. The longest alternative comes first."""
    if depth > MAX_DEPTH:
        raise ValueError(f"nests brackets more than {MAX_DEPTH} deep")
    sequences: list[list[_Part]] = [[]]
    while tokens and tokens[0] != ")":
        token = tokens.popleft()
        if token == "|":
            sequences.append([])
        elif token == "(":
            sequences[-1].append(_either(_alternatives(tokens, letter, depth + 1)))
            tokens.popleft()
        else:
            sequences[-1].append(_single(token, letter))
    return sorted(map(_in_turn, sequences), key=lambda part: -part.longest)


def _either(parts: Sequence[_Part]) -> _Part:
    expressions, shortest, longest, gaps = zip(*parts, strict=True)
    return _Part(f"(?:{'|'.join(expressions)})", min(shortest), max(longest), max(gaps))


def _in_turn(parts: Sequence[_Part]) -> _Part:
    expressions, *counts = zip(_Part(""), *parts, strict=True)
    return _Part("".join(expressions), *map(sum, counts))


def _single(token: str, letter: str) -> _Part:
    if "..." in token:
        # A space beside the gap in the phrase marks the edge of a word.
        start, end = f"(?!{letter})" * token.startswith(" "), f"(?<!{letter})" * token.endswith(" ")
        return _Part(rf"{start}[^.!?\n]{{0,{MAX_GAP}}}?{end}", gaps=1)
    if token == "*":
        return _Part(f"{letter}{{0,{MAX_ENDING}}}")
    return _Part(COUNTRY if token == "{country}" else re.escape(token), 1, 1)


@dataclass(frozen=True)
class Script:
    """Where a language's words begin and end."""

    spaces: bool = True
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()

    def whole(self, expression: str) -> str:
        """The expression as whole words, with whatever the language joins to them."""
        letter = _letter_of(expression)
        # A phrase may begin or end with a sign, as a suffix after an apostrophe does.
        edge = f"(?!(?<={letter}){letter})" if self.spaces else _NOT_WITHIN_WORD
        start, end = edge + _NOT_IN_CODE + _joined(self.prefixes), _joined(self.suffixes) + edge
        return f"(?:{start}(?:{expression}){end})"


def _joined(affixes: Iterable[str]) -> str:
    ordered = sorted(map(fold, affixes), key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, ordered))}){{0,2}}" if ordered else ""
