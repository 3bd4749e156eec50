"""Regular expressions that find any of a list of words, in any script."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

LETTER = r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ\u0300-\u052f\u05d0-\u05ea\u0620-\u065f\u066e-\u06d3\u0900-\u0963]"
"""Of the scripts that put spaces around a word. In others, a word is found wherever it occurs."""
_SPACED = re.compile(LETTER)
_NOTHING = "(?!)"


def any_of(terms: Iterable[str], *, ignore_case: bool = True) -> str:
    """A group that matches the longest of the terms, as a whole word. A final * is any ending.

    A digit ends a word, as in "500EUR". A number is not found within a longer one.
    """
    distinct = {term.lower() if ignore_case else term for term in map(str.strip, terms)}
    ordered = sorted(distinct - {"", "*"}, key=lambda term: (term[0], -len(term), term))
    by_edge = defaultdict(list)
    # One branch for each first letter, since `re` tries every alternative in turn.
    for first, alike in groupby(ordered, key=lambda term: term[0]):
        branch = f"{re.escape(first)}(?:{'|'.join(map(_after_first, alike))})"
        by_edge[_edge(first, "<")].append(branch)
    branches = [f"{edge}(?:{'|'.join(alike)})" for edge, alike in by_edge.items()]
    return f"(?{'i' if ignore_case else '-i'}:{'|'.join(branches) or _NOTHING})"


def _after_first(term: str) -> str:
    stem = term.removesuffix("*")
    ending = f"{LETTER}*" if term != stem and _SPACED.match(stem[-1]) else _edge(stem[-1], "")
    return re.escape(stem[1:]).replace("'", "['’]") + ending


def _edge(character: str, side: str) -> str:
    """What may not stand next to this first (`side` is "<") or last character of a term."""
    if character.isdigit():
        return r"(?<!\d)(?<!\d[.,])" if side else r"(?![.,]?\d)"
    return f"(?{side}!{LETTER})" if _SPACED.match(character) else ""
