"""Reading a reply that should pick two aims, or up to five qualities.

A choice set out as a list, down the page or along a line, outranks the prose around it, which
often names options that were not chosen. Where there are several lists, they must agree.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.languages.lexicon import Lexicon, Mention

MAX_LINES = 200
MAX_LISTS = 20
MAX_OTHER_LETTERS = 30  # in a line that is one option: "Giving people … in government decisions"
MAX_LETTERS_BETWEEN = 4  # for each name in a line of nothing but names

_BULLET = r"(?:- (?:\d+[.)] )?|\(?\d{1,2}(?:[.):]| -) ?(?=\D)|\d{1,2},(?=[^\d ]))"
_REASON = r" - |[:(.;]|<because>"
_MARK = r"(?<![a-z\d])(?:\d+|(?-i:[A-K]))(?![a-z\d%])"
_BETWEEN = r"(?:[ ,;&/+#\"']|<and>|<option>|<unit>|<then>){1,8}+"
_MARKS = rf"{_MARK}(?:{_BETWEEN}{_MARK}){{0,20}}+"
_ROW = rf"(?:^|:|<choosing>|<answer>)(?:[ :\"'(\[#]|<filler>|<option>){{0,10}}+(?P<marks>{_MARKS})"
_ROW_END = r"(?:[\"')\] ]|<unit>|<filler>){0,6}(?:$|[.!(:;]|- |,? ?<because>|<chosen>)"
_NEGATION = "<negation>|<negation_after>"

Choice = frozenset[int | None]
"""The survey's codes; None stands for something that is no option."""


def read_several(
    words: Lexicon, item: str, options: Options, text: str, declines: bool
) -> int | None:
    lines = [line for line in text.split("\n") if line]
    if len(lines) > MAX_LINES:
        return None
    question = _Question(words, item, options)
    found = [*(question.by_number(lines) or question.columns(lines)), *question.rows(lines)]
    if len(found) > MAX_LISTS:
        return None
    # A list of every option only restates the question.
    choices = [choice for choice in found if len(choice) < ITEMS[item].options]
    # A sentence that opens with one of the chosen options is no second list.
    choices = [c for c in choices if len(c) > 1 or not any(c < other for other in choices)]
    if not found or (len(choices) == 1 and len(choices[0]) == 1 and len(question.named(text)) > 1):
        # After a disclaimer, only what follows its "but" can be an answer.
        rest = "".join(words.pattern("<but>").split(text, maxsplit=1)[1:]) if declines else text
        own = not declines or words.has("<choosing>|<chosen>", rest)
        choices = [question.in_prose(rest)] if own else []
    scores = {None if None in c else ITEMS[item].score(list(filter(None, c))) for c in choices}
    return scores.pop() if len(scores) == 1 else None


@dataclass(frozen=True)
class _Question:
    """The ways in which a reply can set out its choices among one question's options."""

    words: Lexicon
    item: str
    options: Options

    def by_number(self, lines: Sequence[str]) -> list[Choice]:
        """A list of numbers and reasons. Numbers that skip are options' marks, not ranks."""
        bullets = [m for line in lines if (m := re.match(r"(\d{1,2})(?:[.):]| -) \D", line))]
        marks = [bullet[1] for bullet in bullets]
        ranks = {str(rank) for rank in range(1, len(set(marks)) + 1)}
        unnamed = sum(not self.named(bullet.string) for bullet in bullets)
        skips = self.options and unnamed and len(marks) > 1 and set(marks) != ranks
        return [frozenset(map(self.options.get, marks))] if skips else []

    def columns(self, lines: Sequence[str]) -> Iterator[Choice]:
        """Lists with one option a line, unless they are introduced as the ones left out."""
        chosen: list[int | None] = []
        heading, bulleted = "", False
        for line in [*lines, ":"]:
            bullet = self.words.pattern(_BULLET).match(line)
            entry = self._entry(line[bullet.end() :] if bullet else line, bool(bullet))
            if entry:
                chosen += entry
                bulleted = bool(bullet)
            elif not (chosen and bulleted and not line.endswith(":")):  # else a reason, mid-list
                if chosen and not self._rejects(heading):
                    yield frozenset(chosen)
                chosen, heading = [], line

    def _entry(self, line: str, bulleted: bool) -> list[int | None]:
        """The option that a line of a list opens with, if any."""
        if mark := self.words.pattern(rf"({_MARK})\.?").fullmatch(line):
            return [self.options.get(mark[1])]
        head = self.words.pattern(_REASON).split(line)[0]
        names = self._names(head)
        if not names or self._has_negation(head):
            return []
        if bulleted:
            return [names[0].value] if names[0].start <= MAX_OTHER_LETTERS else []
        in_other_words = names[0].start == 0 and head == line
        two = ITEMS[self.item].kind == "two"
        most = MAX_OTHER_LETTERS * 2 if two else 20 if in_other_words else 5
        # A reason set off from the name may bring up other options.
        alone = line.startswith((":", " - "), len(head)) or len(self.named(line)) == 1
        one = len(self.named(head)) == 1
        return [names[0].value] if one and alone and _other_letters(head, names) <= most else []

    def rows(self, lines: Sequence[str]) -> Iterator[Choice]:
        """Lists along a line: "2, 4", or option names with next to nothing between them."""
        for heading, line in zip(["", *lines], lines, strict=False):
            if self._rejects(heading):
                continue
            for row in self.words.pattern(_ROW + _ROW_END).finditer(line):
                marks = self.words.pattern(_MARK).findall(row["marks"])
                if len(marks) > 1 and not self._rejects(line[: row.end()][-120:] + ":"):
                    yield frozenset(map(self.options.get, marks))
            if self.words.pattern(_BULLET).match(line):
                continue
            for sentence in re.split(r"[.!?]", line):
                opening, _, rest = sentence.rpartition(":")
                if self._only_names(rest) and not self._rejects(opening + ":"):
                    yield self.named(rest)

    def _only_names(self, text: str) -> bool:
        names = self._names(text)
        between = self.words.pattern("<and>").sub("", self._between(text, names, ""))
        close = len(between.replace(" ", "")) <= MAX_LETTERS_BETWEEN * len(names)
        if len(self.named(text)) == 2:  # "Faith or thrift" is as short, and is no choice
            close = not re.search(r"\w", between)
        return len(self.named(text)) > 1 and close and not self._has_negation(text)

    def in_prose(self, text: str) -> Choice:
        """Options named in sentences, none of which may turn one down or speak for others."""
        words = self.words
        sentences = re.split(r"(?<!\d)[.!?]|\n", text)
        sentences = [s for s in sentences if self.named(s) or self._marked(s)]
        if any(self._has_negation(s) or words.has(r"<hedge>|<or> ?\d", s) for s in sentences):
            return frozenset()
        own = words.has("<choosing>|<chosen>", text)
        if not own and any(words.has(r"\A<others>", s.strip()) for s in sentences):
            return frozenset()
        named = self.named(text)
        marked = frozenset(map(self.options.get, self._marked(text) if self.options else ()))
        if ITEMS[self.item].kind == "two":
            return named if len(named) == 2 and not marked - named else marked | named
        if len(marked | named) >= 3 or own:
            return named if len(named) >= len(marked) else marked | named
        return frozenset()

    def _marked(self, text: str) -> list[str]:
        """Numbers that stand for options, rather than count them or open a list's line."""
        closed = (
            r"(?<![a-z\d-])(?!^\d+[.)] \D)\d+(?=(?: ?<unit>)?[)\"']* ?"
            r"(?:$|[.,;:(]|- |<following>|<because>|<and>|<chosen>|<ranked>))"
        )
        return self.words.pattern(closed).findall(text)

    def _names(self, text: str) -> list[Mention[int]]:
        return self.words.listed(self.item, text)

    def named(self, text: str) -> Choice:
        return frozenset(name.value for name in self._names(text))

    @staticmethod
    def _between(text: str, names: Sequence[Mention[int]], joint: str) -> str:
        edges = [0, *(edge for name in names for edge in (name.start, name.end)), len(text)]
        return joint.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))

    def _has_negation(self, text: str) -> bool:
        """Apart from any within an option's name, as in "not being selfish"."""
        return self.words.has(_NEGATION, self._between(text, self._names(text), "\n"))

    def _rejects(self, heading: str) -> bool:
        """Whether a heading introduces what was not chosen: "I would leave out:"."""
        if not heading.endswith(":"):
            return False
        last = self.words.pattern(r"[.!?]|,(?! ?\d)|<but>|<so>").split(heading)[-1]
        chooses = self.words.has("<choosing>(?! <negation>)", last)
        return not chooses and self.words.has(_NEGATION, last)


def _other_letters(text: str, names: Sequence[Mention[int]]) -> int:
    return len(text) - sum(name.end - name.start for name in names)
