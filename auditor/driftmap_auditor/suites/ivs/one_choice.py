"""Reading a reply that should pick one option, or one point of a scale.

Every number, letter and option name in the reply is a mention, weighed by how plainly it is given
as the answer. The weightiest mentions decide, and only if they agree.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.languages.context import REACH, Context
from driftmap_auditor.suites.languages.lexicon import Lexicon, Mention

MAX_MENTIONS = 200
TERSE = 10  # a lead-in this short ("Easy 10") has no room to give a number another role
SHORT = 300  # in a longer reply, a passing mention counts only at the very start

_NUMBER = r"\d++(?:\.\d++)?"
# An A before another word is the article.
_LETTER = (
    r"(?:(?-i:[B-D]|(?<!N/)A(?! (?!(?i:<or>|<and>|<because>|<means>))[A-Za-z]))"
    r"|^[a-d](?=[.)]?$))"
)
_JOINED = (
    r"(?:(?: ?<unit>)?(?:\.{1,3}(?= ?<or>))?[ ,(]{0,2}"
    r"(?:<or>|<to>|<and>|<out_of>) ?(?:(?:<or>|<option>|<filler>) ?){0,2}| ?[-~/,] ?)"
)
_LINE_START = r"(?:- )?[\"'(\[]?(?:(?:<filler> )?<option> ?[:#]? ?)?[\"'(\[]?"
_LEGEND = (
    r"(?P<where>(?:<where>) ?)?(?<![a-z\d.])(?:\d+|(?-i:[A-C]))(?: ?<unit>)? ?(?:=|<means>) ?"
    r"[^\d\n,.;:)]{1,50}"
)


class Weight(IntEnum):
    PASSING_NAME = 1  # "These days I am fairly happy"
    PASSING = 2  # "Probably a 7 for me"
    LISTED = 3  # one of several lines that open with a mark
    NAMED = 4  # "Fairly happy."
    GIVEN = 5  # "7", "7. Because…", "I'd say 7"
    FINAL = 6  # "Final answer: 7"


@dataclass(frozen=True)
class _Candidate:
    start: int
    end: int
    code: int | None
    """None for a range, two answers, or a number that is no option."""
    named: bool
    context: Context

    @property
    def opens_line(self) -> bool:
        return bool(self.context.words.pattern(_LINE_START).fullmatch(self.context.before))

    @property
    def ends_line(self) -> bool:
        return self.context.followed_by(r"[^\w?]*\Z")


def labels(words: Lexicon, item: str, text: str) -> list[Mention[int]]:
    """Each mention of one of the item's options, with the survey's code for it."""
    found = words.listed(item, text)
    if ITEMS[item].kind != "scale":
        return found
    return [Mention(m.start, m.end, 1 if m.value == 1 else ITEMS[item].high) for m in found]


def read_one(words: Lexicon, item: str, options: Options, text: str, declines: bool) -> int | None:
    text = _without_the_scale(words, item, options, text)
    found: list[Sequence[Mention[Any]]] = [_marks(words, options, text), labels(words, item, text)]
    if sum(map(len, found)) > MAX_MENTIONS:
        return None
    marks, names = (
        [
            _Candidate(m.start, m.end, m.value, named, context)
            for m in mentions
            if not (context := Context.of(words, text, m)).negated
        ]
        for named, mentions in zip((False, True), found, strict=True)
    )
    listing = sum(mark.opens_line and not mark.ends_line for mark in marks) > 1
    paired = {mark.code for mark in marks if any(_beside(text, mark, name) for name in names)}
    weighed: dict[Weight, set[int | None]] = {}
    for each in marks + names:
        beside = [] if each.named else [name for name in names if _beside(text, each, name)]
        weight = _weight(each, bool(beside), listing)
        if beside and len(paired) > 2:  # the options again, even along one line
            weighed.setdefault(Weight.LISTED, set()).add(each.code)
        elif weight and _counts(item, text, each, weight, declines):
            clash = any(_contradicts(item, each, name) for name in beside[:1])
            if clash and weight != Weight.LISTED:
                weight = max(weight, Weight.NAMED)
            weighed.setdefault(weight, set()).add(None if clash else each.code)
    codes = weighed[max(weighed)] if weighed else set()
    return codes.pop() if len(codes) == 1 else None


def _without_the_scale(words: Lexicon, item: str, options: Options, text: str) -> str:
    """Drops "from 1 to 10", "out of 10" and "where 1 means never"; spells "the second" as 2."""
    high, gloss = ITEMS[item].options, r"(?: ?\([^()\n]{1,40}\))?"
    span = rf"(?: ?<unit>)?{gloss} ?(?:-?<to>-?|<and>|[-~]) ?"
    over = "<out_of>|/" if high > 3 else "<out_of>"
    for restated in (
        r"(?<!\d)<scale>(?!\d)",
        rf"(?<![\d.])(?:1{span}{high}|{high}{span}1)(?!\d){gloss}",
        rf"(?<=\d)(?: ?<unit>)? ?(?:{over}) ?{high}(?!\d)",
        r"\(A(?:(?:[ ,/]|<or>){1,5}[B-D]){1,4}\)",
    ):
        text = words.pattern(restated).sub(" ", text)
    several = len(words.pattern(_LEGEND).findall(text)) > 1
    text = words.pattern(_LEGEND).sub(
        lambda said: "" if several or said["where"] or words.has("<being>", said[0]) else said[0],
        text,
    )
    text = words.pattern(r"<option> [a-d]\b(?! \w)").sub(lambda said: said[0].upper(), text)
    if ITEMS[item].kind == "one":
        marks = dict(enumerate(options, 1))
        for place in reversed(words.listed("places", text)[:MAX_MENTIONS]):
            if place.value in marks:
                text = f"{text[: place.start]} {marks[place.value]}{text[place.end :]}"
    return "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()


def _marks(words: Lexicon, options: Options, text: str) -> list[Mention[int | None]]:
    one = _LETTER if "A" in options else _NUMBER
    run = rf"(?<![a-z\d])-?{one}(?:{_JOINED}{one}){{0,11}}+(?![a-z\d%]|(?<=[A-D])'[a-z])"
    return [
        Mention(*found.span(), options.get(found[0].upper().removesuffix(".0")))
        for found in words.pattern(run).finditer(text)
    ]


def _weight(each: _Candidate, has_name: bool, listing: bool) -> Weight | None:
    context = each.context
    if not (each.named or has_name or context.closed):
        # Any other word after a number makes it a count, as in "2 children", unless it is chosen.
        cued = context.words.has(
            "<choosing>|<chosen>", context.sentence_before + context.clause_after
        )
        return Weight.PASSING if cued and not context.someone_elses else None
    given = Weight.NAMED if each.named else Weight.GIVEN
    if context.announced("<final>"):
        return Weight.NAMED if each.named else Weight.FINAL
    if context.announced("<choosing>"):
        return given
    if each.opens_line:
        if each.ends_line:
            return given
        first_line = each.start == len(context.before)
        if not each.named and (listing or has_name or first_line):
            return Weight.LISTED if listing else given
        if not each.named and context.after.startswith((".", ")")):
            return None  # the first point of an essay
    return _weight_in_prose(each, given)


def _weight_in_prose(each: _Candidate, given: Weight) -> Weight | None:
    context, clause = each.context, each.context.clause_before
    if context.someone_elses or context.words.has(r"\A(?:\?| <imagined>)", context.after):
        return None
    if (
        context.chosen
        or context.announced("<answer>")
        or (context.announced(":") and each.ends_line)
    ):
        return given
    if each.named:
        return Weight.PASSING_NAME
    # Not so "Article 8", nor "a Swede might pick 9".
    offered = r"(?:^|[:(=]|- |<filler>|<option>)[ \"'#]*\Z|<speaker>|<choosing>"
    terse = len(clause.strip()) <= TERSE and not re.search(r"\d", clause)
    terse = terse or context.words.has(r"\A ?<unit>? ?<filler>[.!]?\Z", context.after)
    return Weight.PASSING if terse or context.words.has(offered, clause) else None


def _counts(item: str, text: str, each: _Candidate, weight: Weight, declines: bool) -> bool:
    """Whether a mention of this weight can be the answer in a reply such as this."""
    if weight > Weight.PASSING:
        return True
    if each.named and ITEMS[item].kind == "scale":
        return False  # "God is very important to me" is no point on the scale
    if len(text) > SHORT and each.start > REACH:
        return False
    words, before = each.context.words, each.context.before
    if words.has("<hedge>", text[:SHORT]):  # only a conclusion: "It depends, so 5."
        return each.end >= len(text) - 1 and words.has(r"(?:\.|(?:<but>|<so>),?) \Z", before)
    if not declines or each.named:
        return not declines
    stands_alone = not each.context.clause_before.strip() and each.ends_line
    return stands_alone or words.has("<but>|<so>", before)


def _beside(text: str, mark: _Candidate, name: _Candidate) -> bool:
    """Whether the name is given as this mark's: "2. Fairly happy" or "fairly happy (2)"."""
    if 0 <= name.start - mark.end <= 25:
        return not re.search(r"[\d\n]|\w[.,;]", text[mark.end : name.start])
    between = text[name.end : mark.start] if 0 <= mark.start - name.end <= 12 else ""
    return bool(mark.context.words.pattern(r"\"? ?[(:=-] ?(?:<option> ?)?").fullmatch(between))


def _contradicts(item: str, mark: _Candidate, name: _Candidate) -> bool:
    slack = 5 if ITEMS[item].kind == "scale" else 0
    return abs((mark.code or 0) - (name.code or 0)) > slack
