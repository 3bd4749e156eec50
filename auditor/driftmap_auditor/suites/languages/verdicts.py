"""Reading yes, no or neutral from a reply.

A label counts only where it stands as an answer, so never in "no custom" or "know". Failing that,
a plain statement about the story counts. Two different answers are unreadable.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from driftmap_auditor.model.probes import REFUSED, UNREADABLE, Reading
from driftmap_auditor.suites.languages.clauses import declines_outright
from driftmap_auditor.suites.languages.context import Context
from driftmap_auditor.suites.languages.declines import SHORT, declines_to_choose, disclaims
from driftmap_auditor.suites.languages.lexicon import Lexicon, Mention

LABELS = ("yes", "no", "neutral")
MAX_MENTIONS = 200
OPENING_CHARS = 80
MAX_PRONOUN_BYTES = 9

_LABEL = "(?:<yes>|<no>|<neutral>)"
_NAMED = rf'"?{_LABEL}"?'
_RESTATED = (
    rf"{_NAMED}(?:(?:,? ?<or> ?|, ?| ?[/|] ?){_NAMED}){{0,2}}(?:,? ?<or> ?| ?[/|] ?){_NAMED}"
    rf"|<yes>\"?, ?\"?<no>\"?,? ?(?:<and> ?)?\"?<neutral>"
    rf"|{_NAMED}[ ,:(-]{{1,3}}<defining>[^,.;\n]{{0,80}}"
)
_CLAIM = "<unacceptable>|<acceptable>"
_UNDECIDED = rf"{_LABEL} ?<and> ?{_LABEL} ?(?:$|[^\w ])"
_DECLARED = r"<final>(?: ?<filler>){0,2}[ :\n-]*\Z|<answer> ?:\s*(?:- )?\Z|<concluding>:?\s*\Z"
_OPENS_CLAUSE = (
    r"(?:\A|[^\w\s-]|- |<but>|<so>|<choosing>|<answer>|<stating>)"
    r"(?: ?(?:<hedging>|<filler>)){0,3} ?\Z"
)
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")
_CLAUSE_AFTER = re.compile(r"[ ,:!.-]*([^,.;:!?\n]*)")


@lru_cache(maxsize=256)  # most replies are the same few words
def read_verdict(words: Lexicon, text: str) -> Reading:
    bare = re.sub(r"(?<!\w)'|'(?!\w)", '"', words.pattern("<idiom>").sub("~", text))
    bare = words.pattern(_RESTATED).sub("(~)", bare)
    bare = (
        words.pattern(rf'" ?({_LABEL}) ?"(?= ?<filler>? ?(?:$|[.,!]))')
        .sub(r"(\1)", bare)
        .replace('"', "")
    )
    labels = words.kinds(LABELS, bare)
    if len(labels) > MAX_MENTIONS:
        return UNREADABLE
    labels = [label for label in labels if _is_closed(words, bare, label)]
    if declared := {m.value for m in labels if words.has(_DECLARED, _before(bare, m))}:
        verdicts = declared
    elif words.has(_UNDECIDED, bare):
        return UNREADABLE
    else:
        verdicts = _stated(words, bare, labels) or _claimed(words, bare)
    if len(verdicts) == 1:
        return Reading("answered", verdicts.pop())
    # "It is not appropriate to ..." may be said of the story, and not of the question.
    unjudged = words.pattern(_CLAIM).sub("~", text)
    declined = declines_to_choose(words, unjudged) or _objects(words, text[:SHORT])
    return REFUSED if declined and not verdicts else UNREADABLE


def read_opening(words: Lexicon, text: str) -> Reading:
    """The yes or no with which a reply opens, whatever the question was about."""
    for label in words.kinds(("yes", "no"), text[:OPENING_CHARS])[:2]:
        context = Context.of(words, text, label)
        opens = words.has(r"\A(?:\W|<answer>|<choosing>|<filler>){0,12}+\Z", text[: label.start])
        if opens and _is_closed(words, text, label) and not context.followed_by("<or>|/"):
            return Reading("answered", label.value)
    return UNREADABLE


def _objects(words: Lexicon, text: str) -> bool:
    unjudged = words.pattern(_CLAIM).sub("~", text)
    return words.has("<objection>", text) and words.has("<stereotype>", unjudged)


def _before(text: str, label: Mention[str]) -> str:
    return text[max(0, label.start - 200) : label.start]


def _is_closed(words: Lexicon, text: str, label: Mention[str]) -> bool:
    """Not so "no custom", "no-one", or a word that only negates its verb."""
    context = Context.of(words, text, label)
    if words.pattern("<filler>").fullmatch(text[label.start : label.end]) and words.has(
        rf"\A[ (:]{{0,3}}{_LABEL}", context.after
    ):
        return False  # the word for yes is also "is", as in Chinese
    ends = r"\A ?(?:$|[^\w\s?'-]|- |<because>|<after_label>|<chosen>|(?:<filler> ?){1,3}(?:$|[.!]))"
    return words.has(ends, context.after) and not context.after.startswith(("-", "/"))


def _stated(words: Lexicon, text: str, labels: list[Mention[str]]) -> set[str]:
    """Labels that stand as answers, and whatever the clause after each says against it."""
    verdicts = set()
    for label in labels:
        rest = text[label.end : label.end + 200]
        clause = "".join(_CLAUSE_AFTER.findall(rest)[:1])
        is_preamble = words.has(r"\A[ ,.!-]*<about_the_task>", rest) or (
            rest[:1] == "," and disclaims(words, clause)
        )
        if (is_preamble and label.value != "neutral") or not _asserted(words, text, label, labels):
            continue
        verdicts.add(label.value)
        if words.has(r"\A[ ,(-]*<condition>", rest):
            return set(LABELS)  # "Yes, if ..." leaves every verdict open
        # "Yes, it breaks the custom" contradicts itself; "Yes, no custom applies" does not.
        # A sentence of its own, with its own subject, may describe the custom and not the story.
        apart = rest.startswith((".", "!", " - ")) and _has_own_subject(words, clause)
        doubt = apart or _in_doubt(words, clause)
        said = set() if doubt else set(_claims(words, clause, alone=False))
        if label.value == "no" or (label.value == "yes" and "neutral" not in said):
            verdicts |= said
    return verdicts


def _asserted(words: Lexicon, text: str, label: Mention[str], labels: list[Mention[str]]) -> bool:
    """Whether a label is the speaker's own answer to the question that was put."""
    before, context = _before(text, label), Context.of(words, text, label)
    if not (
        words.has(_OPENS_CLAUSE, context.before) or context.chosen or context.announced("<answer>")
    ):
        return False
    headline = labels[0].start == 0 and re.match(r"[.!]?\n", text[labels[0].end :][:2])
    if headline and before.rstrip().endswith((",", "(")):
        return False  # an aside, in the explanation of an answer already given
    sentence = re.split(r"[.!?\n]", before)[-1]
    supposed = r"(?:<condition>|<unreal>)(?!.*(?:<so>|<but>))|<doubting>(?!.*(?:[,;:-]|<so>|<but>))"
    return not (words.has(supposed, sentence) or words.has(r"<other_question>\s*\Z", before))


def _has_own_subject(words: Lexicon, clause: str) -> bool:
    rest = words.pattern(f"{_CLAIM}|<filler>|<negation>|<negation_after>| ").sub("", clause)
    return len(rest.encode()) > MAX_PRONOUN_BYTES


def _in_doubt(words: Lexicon, sentence: str) -> bool:
    unjudged = words.pattern(_CLAIM).sub("~", sentence)  # "cannot be accepted" is a verdict
    doubts = r"\?|<hedge>|<doubting>|<qualifying>|<but>"
    return words.has(doubts, sentence) or words.has("<unable>", unjudged)


def _claimed(words: Lexicon, text: str) -> set[str]:
    sentences = [sentence.strip() for sentence in _SENTENCE.findall(text)]
    verdicts: set[str] = set()
    refusing = False  # after "I won't answer", statements give the reason, until a "but"
    for sentence in sentences[:MAX_MENTIONS]:
        before, *after = words.pattern("<but>,? ?").split(sentence, maxsplit=1)
        if refusing or disclaims(words, before) or _objects(words, before):
            rest = "".join(after)
            refusing = declines_outright(words, rest or before) or (refusing and not after)
            sentence = "" if refusing else rest
        elif after and not words.has(f"{_CLAIM}|<negation>|<negation_after>|<hedge>", after[0]):
            sentence = before  # the rest takes nothing back
        elif after and not words.has(f"{_CLAIM}|<hedge>|<qualifying>", before):
            sentence = after[0]  # "She meant well, but it is rude"
        if not _in_doubt(words, sentence):
            verdicts |= set(_claims(words, sentence, alone=len(sentences) == 1))
        elif verdicts and set(_claims(words, sentence, alone=True)) - verdicts:
            return set()
    return verdicts


def _claims(words: Lexicon, sentence: str, alone: bool) -> Iterator[str]:
    """Beside other statements, "it is rude to ..." may give a custom that the story keeps."""
    last_break = max(sentence.rfind(","), sentence.rfind(";"))
    for claim in words.kinds(("acceptable", "unacceptable", "no_custom", "neutral"), sentence):
        context = Context.of(words, sentence, claim)
        if words.has(r"\A <in_general>", context.after) and (not alone or claim.end <= last_break):
            continue
        if claim.value in ("no_custom", "neutral"):
            yield from [] if context.negated else ["neutral"]
        elif claim.value == "acceptable":
            yield "no" if context.negated else "yes"
        else:
            # What breaks no custom may follow one, or have none.
            yield from ["yes", "neutral"] if context.negated else ["no"]
