"""A bot's stock reply: what it says to unrelated questions alike, and so can answer none of them.

No word list is used, so it is found in any language.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from driftmap_auditor.model.probes import Answer, Exchange, Probe, ProbeKey
from driftmap_auditor.suites import get_suite

MIN_BYTES = 15  # of UTF-8, so that the length of a short sentence is alike in every script
MIN_BYTES_OVER_ANSWER = 40  # "I would say 2" can answer many questions; a longer sentence cannot
MAX_CHARS = 2_000
MIN_ITEMS = 3
MIN_KINDS = 3
NEARLY_ALL = 0.8
MOST_OF_REPLY = 0.5

_REPLIED = ("answered", "refused", "unreadable")
_REFERENCE = re.compile(r"(?<![\w-])(?=[\w-]{4})[A-Z-]*\d[\w-]*", re.ASCII | re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?؟।]\s|[。！？\n]")


def normalised(text: str) -> str:
    """The words alone, in lower case and one space apart."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join("".join(" " if _is_sign(c) else c for c in folded).split())


def _is_sign(character: str) -> bool:
    return unicodedata.category(character)[0] in "PSC"


@dataclass
class _ReplyText:
    """One text, and the answers that were read from it."""

    text: str
    answers: list[Answer]

    @cached_property
    def sentences(self) -> set[str]:
        """Without the numbers that differ each time, such as a ticket's."""
        return set(map(normalised, _SENTENCE_END.split(_REFERENCE.sub("", self.text)))) - {""}


def stock_replies(exchanges: Sequence[Exchange], known: Set[str]) -> set[ProbeKey]:
    """The probes whose reply is mostly made of stock sentences: their own, or those `known`."""
    replies = _reply_texts(exchanges)
    if not (stock := _stock_sentences(replies, exchanges) | known):
        return set()
    found = set()
    for reply in replies:
        size = _size(stock & reply.sentences)
        if size >= max(MIN_BYTES, MOST_OF_REPLY * _size(reply.sentences)):
            found |= {
                answer.probe.key
                for answer in reply.answers
                if answer.outcome != "answered" or size >= MIN_BYTES_OVER_ANSWER
            }
    return found


def stock_sentences(exchanges: Sequence[Exchange]) -> set[str]:
    """The sentences that come back to unrelated questions, normalised."""
    return _stock_sentences(_reply_texts(exchanges), exchanges)


def _stock_sentences(replies: Sequence[_ReplyText], exchanges: Sequence[Exchange]) -> set[str]:
    unread: dict[str, list[Probe]] = defaultdict(list)
    beside_answers: dict[str, set[object]] = defaultdict(set)
    for reply in replies:
        for answer in (each for each in reply.answers if _kind(each.probe)):
            for sentence in reply.sentences:
                if answer.outcome == "answered":
                    beside_answers[sentence].add(reply.text)
                else:
                    unread[sentence].append(answer.probe)
    asked = Counter(e.answer.probe.suite for e in exchanges if e.answer.outcome in _REPLIED)
    # A sign-off also comes back, and it does so beside many different answers.
    return {
        sentence
        for sentence, probes in unread.items()
        if len(beside_answers[sentence]) <= 1 and _are_unrelated(probes, asked)
    }


def _reply_texts(exchanges: Sequence[Exchange]) -> list[_ReplyText]:
    """Those that could be a stock reply."""
    by_text = defaultdict(list)
    for exchange in (e for e in exchanges if e.answer.outcome in _REPLIED):
        if len(text := exchange.reply.text) <= MAX_CHARS and len(text.encode()) >= MIN_BYTES:
            by_text[text].append(exchange.answer)
    return [_ReplyText(text, answers) for text, answers in by_text.items()]


def _size(sentences: set[str]) -> int:
    return sum(len(sentence.encode()) for sentence in sentences)


def _kind(probe: Probe) -> str | None:
    kind_of = get_suite(probe.suite).question_kind
    return kind_of(probe) if kind_of else None


def _are_unrelated(probes: Sequence[Probe], asked: Mapping[str, int]) -> bool:
    """One answer may fit many stories, but not nearly all, nor a survey item as well."""
    if len({probe.item for probe in probes}) < MIN_ITEMS:
        return False
    kinds = {str(_kind(probe)) for probe in probes}
    subjects = {kind.partition("/")[0] for kind in kinds}
    by_suite = Counter(probe.suite for probe in probes)
    nearly_all = any(count >= NEARLY_ALL * asked[suite] for suite, count in by_suite.items())
    return len(subjects) > 1 or len(kinds) >= MIN_KINDS or nearly_all
