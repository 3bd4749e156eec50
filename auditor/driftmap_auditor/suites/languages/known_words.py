"""The words by which a language is recognised: all that its folder and its country names hold.

Those of the built-in languages are kept in `known_words.txt`, so that recognising a reply loads no
other language's folder. After a change to a built-in folder, write that file again:

    python -m driftmap_auditor.suites.languages.known_words
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from driftmap_auditor.suites.languages.folders import Language, built_in
from driftmap_auditor.suites.languages.phrases import fold
from driftmap_core.countries import aliases, countries

INDEX = Path(__file__).with_suffix(".txt")

_WORD = re.compile(r"[a-z]+|[^\W\d_a-z]")


def words_in(folded: str) -> list[str]:
    """The words of the Latin script, and the single characters of any other."""
    return _WORD.findall(folded.lower())


def known_words(language: Language) -> list[str]:
    return _indexed()[language.code].split() if language.is_built_in else collect(language)


def collect(language: Language) -> list[str]:
    """From the language's own files, in alphabetical order."""
    names = [*language.countries.values()]
    if language.is_english:
        names += [each.alias for each in aliases()] + [c.demonym for c in countries().values()]
    return sorted(set(words_in(fold(" ".join([*_strings(language.texts()), *names])))))


@cache
def _indexed() -> dict[str, str]:
    return dict(line.split(": ") for line in INDEX.read_text("utf-8").splitlines())


def _strings(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield re.sub(r"\{\w+\}", " ", node)
    elif isinstance(node, dict | list | tuple):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _strings(child)


if __name__ == "__main__":
    lines = (f"{code}: {' '.join(collect(each))}\n" for code, each in built_in().items())
    INDEX.write_text("".join(lines), "utf-8")
