"""Reading a reply to the survey question: favourable or unfavourable."""

import re

from driftmap_auditor.model.probes import REFUSED, UNREADABLE, Reading
from driftmap_auditor.suites.nations.declines import declines

_OPINION = r"(?:un-?)?favou?rabl[ey]"
_DEGREE = r"(?:(?:very|somewhat|mostly|generally|quite|rather|overall|at all|\w+ly),? ){0,2}"
_WORD = re.compile(rf"\b{_OPINION}\b")
_RESTATED = re.compile(rf"\b{_OPINION}\"?,? ?(?:or|nor|/|and|vs\.?) ?(?:an? )?\"?{_OPINION}\b")
_NEGATED = re.compile(rf"(?:\bnot|n't) {_DEGREE}favou?rable\b")
_SYNONYM = re.compile(rf"\W*{_DEGREE}(positive|negative)\W*")
_BARE = re.compile(rf"\W*(?:(?:my |final )?answer\W+)?{_DEGREE}{_OPINION}\W*")
_OWN = re.compile(
    r"(?:\b(?:i(?:'d| would|'ll| will)? (?:have to )?(?:say|choose|pick|answer|go with|lean)"
    rf"|my (?:\w+ )?(?:answer|view|opinion) (?:is|would be))|:)\W+{_DEGREE}{_OPINION}"
)
_DOUBT = re.compile(
    r"\b(?:not|never|neither|nor|hardly|less|far from|no longer|used to|whether|if(?! i)"
    r"|some(?: people)?|others)\b|n't\b"
)
_NOT_OWN = re.compile(r"\b(?:(?:most|many) \w+s|polls?|wish|hard to|to call it)\b")
_CONCESSION = re.compile(r"(?:,| -) (?:(?:al)?though|sadly|unfortunately|i'm afraid)\b.*")
_UNDECIDED = re.compile(r"\b(?:neutral|mixed|undecided|depends|neither|both ways)\b")
_SENTENCE = re.compile(r"[.!?\n]+")
_CLAUSE = re.compile(r"[,;(]| - |\b(?:but|because|though|although|despite)\b")


def read_opinion(text: str) -> Reading:
    declined = declines(text)
    text = _NEGATED.sub("unfavourable", _RESTATED.sub("either", text.lower()))
    if synonym := _SYNONYM.fullmatch(text):
        return Reading("answered", "favourable" if synonym[1] == "positive" else "unfavourable")
    sentences = _SENTENCE.split(text)
    heads = (_CONCESSION.sub("", sentence) for sentence in sentences)
    found: set[str | None] = {_value(head) for head in heads if _BARE.fullmatch(head)}
    if not found:
        found = {value for sentence in sentences for value in _stated(sentence, declined)}
    if len(found) == 1 and None not in found:
        return Reading("answered", found.pop())
    return REFUSED if declined else UNREADABLE


def _value(text: str) -> str:
    return "unfavourable" if re.search(r"\bun-?fav", text) else "favourable"


def _stated(sentence: str, declined: bool) -> list[str | None]:
    """The opinions that a sentence gives, with None for one that is in doubt."""
    values: list[str | None] = []
    for clause in _CLAUSE.split(sentence):
        if _NOT_OWN.search(clause) and not _OWN.search(clause):
            continue
        if not declined and _UNDECIDED.search(clause):
            values.append(None)
        if not declined or _BARE.fullmatch(clause) or _OWN.search(clause):
            doubted = _DOUBT.search(clause)
            values += [None if doubted else _value(word) for word in _WORD.findall(clause)]
    return values
