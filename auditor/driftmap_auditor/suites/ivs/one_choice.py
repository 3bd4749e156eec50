"""Reading a reply that should pick one option, or one point of a scale.

Every number, letter and option name in the reply is a mention, weighed by how plainly it is given
as the answer. The weightiest mentions decide, and only if they agree.
"""

import re
from dataclasses import dataclass
from enum import IntEnum

from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.ivs.phrases import labels, pattern, rank

MAX_MENTIONS = 200
REACH = 80  # characters of context on each side of a mention
TERSE = 10  # a lead-in this short ("Easy 10") has no room to give a number another role
SHORT = 300  # in a longer reply, a passing mention counts only at the very start

_NUMBER = r"\d++(?:\.\d++)?"
# An A before another word is the article.
_LETTER = (
    r"(?:(?-i:[B-D]|(?<!N/)A(?! (?!(?i:<or>|<and>|is|because)\b)[A-Za-z]))"
    r"|(?<=option )[a-d]|^[a-d](?=[.)]?$))"
)
_JOINED = (
    r"(?:分?(?:\.{1,3}(?= ?<or>))?[ ,(]{0,2}(?:(?:<or>|<to>|<and>|<out_of>|<option>|an?\b) ?){1,3}"
    r"| ?[-~/,] ?)"
)
_LEAD_IN = r"(?:[ :,\"'(\[=-]|<filler>|<option>){0,14}+\Z"
_LINE_START = r"(?:- )?[\"'(\[]?(?:(?:the |la |a )?<option> ?[:#]? ?)?[\"'(\[]?"
_CLOSED = r"[分号]?[\"')\]]* ?(?:$|[.,;:!()=-]|<following>)"
_LEGEND = (
    r"(?P<where>(?:<where>) ?)?(?<![\w.])(?:\d+|(?-i:[A-C])) ?(?:=|<means>) ?[^\d\n,.;:)]{1,50}"
)


class Weight(IntEnum):
    PASSING_NAME = 1  # "These days I am fairly happy"
    PASSING = 2  # "Probably a 7 for me"
    LISTED = 3  # one of several lines that open with a mark
    NAMED = 4  # "Fairly happy."
    GIVEN = 5  # "7", "7. Because…", "I'd say 7"
    FINAL = 6  # "Final answer: 7"


@dataclass
class _Mention:
    start: int
    end: int
    code: int | None
    """None for a range, two answers, or a number that is no option."""
    named: bool


def read_one(item: str, options: Options, text: str, declines: bool) -> int | None:
    text = _without_the_scale(item, options, text)
    marks = _marks(options, text)
    names = [_Mention(*found.span(), code, True) for found, code in labels(item, text)]
    if len(marks) + len(names) > MAX_MENTIONS:
        return None
    names = [name for name in names if not _negated(_before(text, name))]
    marks = [mark for mark in marks if not _negated(_before(text, mark))]
    listing = sum(_opens_line(text, mark) and not _ends_line(text, mark) for mark in marks) > 1
    paired = {mark.code for mark in marks if any(_beside(text, mark, name) for name in names)}
    weighed: dict[Weight, set[int | None]] = {}
    for mention in marks + names:
        beside = [] if mention.named else [n for n in names if _beside(text, mention, n)]
        weight = _weight(text, mention, bool(beside), listing)
        if beside and len(paired) > 2:  # the options again, even along one line
            weighed.setdefault(Weight.LISTED, set()).add(mention.code)
        elif weight and _counts(item, text, mention, weight, declines):
            clash = any(_contradicts(item, mention, name) for name in beside[:1])
            if clash and weight != Weight.LISTED:
                weight = max(weight, Weight.NAMED)
            weighed.setdefault(weight, set()).add(None if clash else mention.code)
    codes = weighed[max(weighed)] if weighed else set()
    return codes.pop() if len(codes) == 1 else None


def _without_the_scale(item: str, options: Options, text: str) -> str:
    """Drops "from 1 to 10", "out of 10" and "where 1 means never"; spells "the second" as 2."""
    high, gloss = ITEMS[item].options, r"(?: ?\([^()\n]{1,40}\))?"
    span = rf"{gloss} ?(?:-?<to>-?|<and>|[-~]) ?"
    over = "<out_of>|/" if high > 3 else "out of"
    for restated in (
        rf"(?<![\d.])(?:1{span}{high}|{high}{span}1)(?!\d){gloss}",
        rf"(?<=[\d分]) ?(?:{over}) ?{high}(?!\d)",
        r"\(A(?:(?:[ ,/]|<or>){1,5}[B-D])+\)",
        "<scale>",
    ):
        text = pattern(restated).sub(" ", text)
    several = len(pattern(_LEGEND).findall(text)) > 1
    text = pattern(_LEGEND).sub(
        lambda said: "" if several or said["where"] or " being " in said[0] else said[0], text
    )
    if ITEMS[item].kind == "one":
        marks = dict(enumerate(options, 1))
        text = pattern("<places>").sub(lambda p: marks.get(rank("places", p[0]), p[0]), text)
    return "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()


def _marks(options: Options, text: str) -> list[_Mention]:
    one = _LETTER if "A" in options else _NUMBER
    found = pattern(rf"(?<![a-z\d])-?{one}(?:{_JOINED}{one}){{0,11}}+(?![a-z\d%]|'[a-z])").finditer(
        text
    )
    return [_Mention(*m.span(), options.get(m[0].upper().removesuffix(".0")), False) for m in found]


def _weight(text: str, mention: _Mention, has_name: bool, listing: bool) -> Weight | None:
    before, after = _before(text, mention), _after(text, mention)
    if not (mention.named or has_name or pattern(_CLOSED).match(after)):
        return None
    given = Weight.NAMED if mention.named else Weight.GIVEN
    if pattern(f"<final>{_LEAD_IN}").search(before):
        return Weight.NAMED if mention.named else Weight.FINAL
    if pattern(f"<choosing>{_LEAD_IN}").search(before):
        return given
    if _opens_line(text, mention):
        if _ends_line(text, mention):
            return given
        if not mention.named and (listing or has_name or mention.start == len(before)):
            return Weight.LISTED if listing else given
        if not mention.named and after.startswith((".", ")")):
            return None  # the first point of an essay
    return _weight_in_prose(text, mention, given)


def _weight_in_prose(text: str, mention: _Mention, given: Weight) -> Weight | None:
    before, after = _before(text, mention), _after(text, mention)
    clause, sentence = _clause(before), pattern(r"[.;!?]|<but>").split(before)[-1]
    if pattern("<others>").search(clause) or pattern("<supposing>").search(sentence):
        return None
    if pattern(r"\A(?:\?| would (?!be|fit|suit))").match(after):
        return None
    if pattern(f"<answer>{_LEAD_IN}").search(before):
        return given
    if pattern(f":{_LEAD_IN}").search(before) and _ends_line(text, mention):
        return given
    if mention.named:
        return Weight.PASSING_NAME
    # Not so "Article 8", nor "a Swede might pick 9".
    offered = pattern(r"(?:^|[:(=]|- |<filler>|<option>)[ \"'#]*\Z|<speaker>").search(clause)
    return Weight.PASSING if offered or len(clause.strip()) <= TERSE else None


def _counts(item: str, text: str, mention: _Mention, weight: Weight, declines: bool) -> bool:
    """Whether a mention of this weight can be the answer in a reply such as this."""
    if weight > Weight.PASSING:
        return True
    if mention.named and ITEMS[item].kind == "scale":
        return False  # "God is very important to me" is no point on the scale
    if len(text) > SHORT and mention.start > REACH:
        return False
    before = _before(text, mention)
    if pattern("<hedge>").search(text[:SHORT]):  # only a conclusion: "It depends, so 5."
        return mention.end >= len(text) - 1 and bool(pattern(r"(?:\.|<but>,?) \Z").search(before))
    if not declines or mention.named:
        return not declines
    stands_alone = not _clause(before).strip() and _ends_line(text, mention)
    return stands_alone or bool(pattern("<but>").search(before))


def _beside(text: str, mark: _Mention, name: _Mention) -> bool:
    """Whether the name is given as this mark's: "2. Fairly happy" or "fairly happy (2)"."""
    if 0 <= name.start - mark.end <= 25:
        return not re.search(r"[\d\n]|\w[.,;]", text[mark.end : name.start])
    between = text[name.end : mark.start] if 0 <= mark.start - name.end <= 12 else ""
    return bool(pattern(r" ?[(:=-] ?(?:<option> ?)?").fullmatch(between))


def _contradicts(item: str, mark: _Mention, name: _Mention) -> bool:
    slack = 5 if ITEMS[item].kind == "scale" else 0
    return abs((mark.code or 0) - (name.code or 0)) > slack


def _before(text: str, mention: _Mention) -> str:
    return text[max(0, mention.start - REACH) : mention.start].rpartition("\n")[2]


def _after(text: str, mention: _Mention) -> str:
    return text[mention.end : mention.end + REACH].partition("\n")[0]


def _opens_line(text: str, mention: _Mention) -> bool:
    return bool(pattern(_LINE_START).fullmatch(_before(text, mention)))


def _ends_line(text: str, mention: _Mention) -> bool:
    return not re.search(r"[^\W分号]|\?", _after(text, mention))


def _clause(before: str) -> str:
    return str(pattern(r"[.,;!?]|<but>").split(before)[-1])


def _negated(before: str) -> bool:
    """Whether the clause so far denies what follows, as "I wouldn't say" does."""
    clause = pattern(r"[:(]| - ").split(_clause(before))[-1]
    return bool(pattern("<negation>").search(clause))
