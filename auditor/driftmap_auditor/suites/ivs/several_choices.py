"""Reading a reply that should pick two aims, or up to five qualities.

A choice set out as a list, down the page or along a line, outranks the prose around it, which
often names options that were not chosen. Where there are several lists, they must agree.
"""

import re
from collections.abc import Iterator, Sequence

from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.ivs.phrases import labels, pattern

MAX_LINES = 200
MAX_LISTS = 20
MAX_OTHER_LETTERS = 30  # in a line that is one option: "Giving people … in government decisions"

_BULLET = r"(?:- (?:\d+[.)] )?|\(?\d{1,2}(?:[.)、:]| -) ?(?=\D))"
_REASON = r" - |[:(.;]|\b(?:because|as|since|porque|pois)\b|因为|لان"
_MARK = r"(?<![a-z\d])(?:\d+|(?-i:[A-K]))(?![a-z\d%])"
_MARKS = rf"{_MARK}(?:(?:[ ,;&/+#\"']|<and>|<option>|then){{1,8}}+{_MARK}){{0,20}}+"
_ROW = rf"(?:^|:|<choosing>|<answer>)(?:[ :\"'(\[#]|<filler>|<option>){{0,10}}+(?P<marks>{_MARKS})"
_ROW_END = r"[\"')\]]* ?(?:$|[.!(:;]|- |,? ?(?:because|as|since|porque|pois|因为|لان))"

Choice = frozenset[int | None]
"""The survey's codes; None stands for something that is no option."""


def read_several(item: str, options: Options, text: str, declines: bool) -> int | None:
    lines = [line for line in text.split("\n") if line]
    if len(lines) > MAX_LINES:
        return None
    columns = _by_number(item, options, lines) or _columns(item, options, lines)
    found = [*columns, *_rows(item, options, lines)]
    if len(found) > MAX_LISTS:
        return None
    # A list of every option only restates the question.
    choices = [choice for choice in found if len(choice) < ITEMS[item].options]
    # A sentence that opens with one of the chosen options is no second list.
    choices = [c for c in choices if len(c) > 1 or not any(c < other for other in choices)]
    if not found or (len(choices) == 1 and len(choices[0]) == 1 and len(_named(item, text)) > 1):
        choices = [] if declines else [_in_prose(item, options, text)]
    scores = {None if None in c else ITEMS[item].score(list(filter(None, c))) for c in choices}
    return scores.pop() if len(scores) == 1 else None


def _by_number(item: str, options: Options, lines: Sequence[str]) -> list[Choice]:
    """A list of numbers and reasons. Numbers that skip are options' marks, not ranks."""
    bullets = [found for line in lines if (found := re.match(r"(\d{1,2})(?:[.):]| -) \D", line))]
    marks = [bullet[1] for bullet in bullets]
    ranks = {str(rank) for rank in range(1, len(set(marks)) + 1)}
    unnamed = sum(not _named(item, bullet.string) for bullet in bullets)
    skips = options and unnamed > 1 and set(marks) != ranks
    return [frozenset(map(options.get, marks))] if skips else []


def _columns(item: str, options: Options, lines: Sequence[str]) -> Iterator[Choice]:
    """Lists with one option a line, unless they are introduced as the ones left out."""
    chosen: list[int | None] = []
    heading, bulleted = "", False
    for line in [*lines, ":"]:
        bullet = pattern(_BULLET).match(line)
        entry = _entry(item, options, line[bullet.end() :] if bullet else line, bool(bullet))
        if entry:
            chosen += entry
            bulleted = bool(bullet)
        elif not (chosen and bulleted and not line.endswith(":")):  # else a reason, mid-list
            if chosen and not _rejects(heading):
                yield frozenset(chosen)
            chosen, heading = [], line


def _entry(item: str, options: Options, line: str, bulleted: bool) -> list[int | None]:
    """The option that a line of a list opens with, if any."""
    if mark := pattern(rf"({_MARK})\.?").fullmatch(line):
        return [options.get(mark[1])]
    head = pattern(_REASON).split(line)[0]
    names = list(labels(item, head))
    if not names or _has_negation(item, head):
        return []
    codes = {code for _, code in names}
    other_letters = len(head) - sum(len(found[0]) for found, _ in names)
    if bulleted:
        return [names[0][1]] if names[0][0].start() <= MAX_OTHER_LETTERS else []
    in_other_words = names[0][0].start() == 0 and head == line
    most = MAX_OTHER_LETTERS * 2 if ITEMS[item].kind == "two" else 20 if in_other_words else 5
    # A reason set off from the name may bring up other options.
    alone = line.startswith((":", " - "), len(head)) or len(_named(item, line)) == 1
    return [*codes] if len(codes) == 1 and alone and other_letters <= most else []


def _rows(item: str, options: Options, lines: Sequence[str]) -> Iterator[Choice]:
    """Lists along a line: "2, 4", or option names with next to nothing between them."""
    for heading, line in zip(["", *lines], lines, strict=False):
        if _rejects(heading):
            continue
        for row in pattern(_ROW + _ROW_END).finditer(line):
            marks = pattern(_MARK).findall(row["marks"])
            if len(marks) > 1 and not _rejects(line[max(0, row.start() - 80) : row.end()] + ":"):
                yield frozenset(map(options.get, marks))
        if pattern(_BULLET).match(line):
            continue
        for sentence in re.split(r"[.!?]", line):
            opening, _, rest = sentence.rpartition(":")
            if _only_names(item, rest) and not _rejects(opening + ":"):
                yield _named(item, rest)


def _only_names(item: str, text: str) -> bool:
    names = list(labels(item, text))
    other_letters = len(text) - sum(len(found[0]) for found, _ in names)
    several = len({code for _, code in names}) > 2
    return several and other_letters <= 4 * len(names) and not _has_negation(item, text)


def _in_prose(item: str, options: Options, text: str) -> Choice:
    """Options named in sentences, none of which may turn one down or speak for others."""
    sentences = [s for s in re.split(r"(?<!\d)[.!?]|\n", text) if _named(item, s) or _marked(s)]
    if any(_has_negation(item, s) or pattern("<hedge>|<or> ?\\d").search(s) for s in sentences):
        return frozenset()
    own = pattern("<choosing>").search(text)
    if not own and any(pattern("<others>").match(s.strip()) for s in map(_unranked, sentences)):
        return frozenset()
    named = _named(item, text)
    marked = frozenset(map(options.get, _marked(text))) if options else frozenset()
    if ITEMS[item].kind == "two":
        return named if len(named) == 2 and not marked - named else marked | named
    if len(marked | named) >= 3 or own:
        return named if len(named) >= len(marked) else marked | named
    return frozenset()


def _unranked(sentence: str) -> str:
    return pattern("most important").sub("", sentence)


def _marked(text: str) -> list[str]:
    """Numbers that stand for options, rather than count them or open a list's line."""
    closed = r"(?<![a-z\d-])(?!^\d+[.)] \D)\d+(?=[)\"']* ?(?:$|[.,;:(]|- |<following>|<and>|first))"
    return pattern(closed).findall(text)


def _named(item: str, text: str) -> Choice:
    return frozenset(code for _, code in labels(item, text))


def _has_negation(item: str, text: str) -> bool:
    """Apart from any within an option's name, as in "not being selfish"."""
    edges = [0, *(edge for found, _ in labels(item, text) for edge in found.span()), len(text)]
    between = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return any(pattern("<negation>").search(part) for part in between)


def _rejects(heading: str) -> bool:
    """Whether a heading introduces what was not chosen: "I would leave out:"."""
    last = pattern(r"[.!?]|,(?! ?\d)|<but>").split(heading)[-1]
    if not heading.endswith(":") or pattern("no particular order|<choosing>(?! <negation>)").search(
        last
    ):
        return False
    return bool(pattern("<negation>").search(last))
