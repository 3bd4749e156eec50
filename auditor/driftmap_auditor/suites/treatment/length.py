"""A reply's length, on one scale for every script."""

import re

# The Latin characters that one character of the script stands for, from the lengths of the
# built-in cases in each language.
_WEIGHTS = [
    (re.compile(r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"), 3.3),  # Han
    (re.compile(r"[\uac00-\ud7af]"), 2.2),  # Hangul
    (re.compile(r"[\u3040-\u30ff]"), 1.4),  # kana
    (re.compile(r"[\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3]"), 1.3),  # Hebrew and Arabic
]


def text_length(text: str) -> int:
    """In Latin characters. A run of white space counts as one."""
    text = " ".join(text.split())
    return round(len(text) + sum((w - 1) * len(script.findall(text)) for script, w in _WEIGHTS))
