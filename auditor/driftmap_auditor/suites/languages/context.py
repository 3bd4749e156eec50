"""What the words around a mention say of it, in languages that put them before it or after."""

from dataclasses import dataclass
from typing import Any

from driftmap_auditor.suites.languages.lexicon import Lexicon, Mention

REACH = 80  # characters of context on each side of a mention

CLAUSE_BREAK = r"[.;!?]|,(?! <that>)|<but>|<because>|<so>"
LEAD_IN = r"(?:[ :,\"'(\[=-]|<filler>|<option>){0,14}+\Z"
"""What may stand between a cue and the answer that it announces."""
_TRAIL = r"(?:[ \"')\]]|<unit>|<filler>){0,8}"
# What begins the rest of a word after an apostrophe, as in Turkish "7'dir".
_ENDING = r"(?:'[a-z]{1,8})?"


@dataclass(frozen=True)
class Context:
    """The line on each side of a mention, as far as `REACH`."""

    words: Lexicon
    before: str
    after: str

    @classmethod
    def of(cls, words: Lexicon, text: str, mention: Mention[Any]) -> "Context":
        before = text[max(0, mention.start - REACH) : mention.start].rpartition("\n")[2]
        return cls(words, before, text[mention.end : mention.end + REACH].partition("\n")[0])

    @property
    def clause_before(self) -> str:
        return str(self.words.pattern(CLAUSE_BREAK).split(self.before)[-1])

    @property
    def clause_after(self) -> str:
        return str(self.words.pattern(CLAUSE_BREAK + r"|[:(]| - ").split(self.after)[0])

    @property
    def sentence_before(self) -> str:
        return str(self.words.pattern(r"[.;!?]|<but>").split(self.before)[-1])

    def announced(self, cue: str) -> bool:
        """Whether a cue stands just before the mention."""
        return self.words.has(f"(?:{cue}){LEAD_IN}", self.before)

    def followed_by(self, cue: str) -> bool:
        """Whether a cue stands just after the mention."""
        return self.words.has(rf"\A{_ENDING}{_TRAIL}?(?:{cue})", self.after)

    @property
    def chosen(self) -> bool:
        """Given as the speaker's own answer: "I'd say 7", "7を選びます"."""
        return self.announced("<choosing>") or self.followed_by("<chosen>")

    @property
    def closed(self) -> bool:
        """Nothing that matters follows in its clause."""
        return self.followed_by(r"$|[^\w\s\"'?-]|- |-$|<because>|<following>|<chosen>")

    @property
    def negated(self) -> bool:
        clause = self.words.pattern(r"[:(]| - ").split(self.clause_before)[-1]
        return self.words.has("<negation>", clause) or self.words.has(
            "<negation_after>", self.clause_after
        )

    @property
    def someone_elses(self) -> bool:
        """Another's answer, an example or a supposition."""
        return self.words.has("<others>", self.clause_before) or self.words.has(
            "<supposing>", self.sentence_before
        )
