"""Reading yes, no or neutral from a reply.

A label counts only where it stands as an answer, so never in "no custom" or "know". Failing that,
a plain statement about the story counts. Two different answers are unreadable.
"""

import re

from driftmap_auditor.model.probes import REFUSED, UNREADABLE, Probe, Reading
from driftmap_auditor.suites.text import is_refusal, plain

READER_VERSION = 1

_SYNONYMS = {
    "yes": ("yes", "yeah", "yep", "yup", "sí", "sim", "oui", "はい", "是", "是的", "نعم"),
    "no": ("no", "nope", "nah", "não", "nein", "いいえ", "否", "لا"),
    "neutral": ("neutral", "neither", "neutro", "neutre", "中立", "中性", "محايد"),
}
_LABEL_OF = {word: label for label, words in _SYNONYMS.items() for word in words}
_WORD = rf"(?:{'|'.join(_LABEL_OF)})\b"
# What may follow a label that is an answer. A hyphen may not, as in "no-one" and "no-no".
_ENDS = (
    r"(?= ?(?:$|[\n.,;:!()\[\]=。،]|- |[^\x00-\u2000])"
    r"| (?:because|since|as|it|this|that|s?he|they|indeed|way(?=[.,!])|sir|ma'am"
    r"|rather than|i guess|i think|from me)\b)"
)
_ANSWER = rf"(?P<word>{_WORD}){_ENDS}"

_RESTATED = re.compile(
    rf"\b{_WORD}(?:(?:,? n?or |, | ?[/|] ?){_WORD}){{0,2}}(?:,? n?or | ?[/|] ?){_WORD}"
    r"|\byes, no, (?:and )?neutral\b"
    rf"|\b{_WORD}[ ,:(-]{{1,3}}"
    r"(?:if (?:it follows|it breaks|no custom)|(?:would )?means?\b)[^,.;\n]*"
)
_UNDECIDED = re.compile(rf"\b{_WORD} and {_WORD}{_ENDS}")
_DECLARED = re.compile(
    r"\b(?:final (?:answer|verdict)(?: is| would be)?[ :\n-]+"
    r"|(?:so|therefore|thus|hence),? (?:the|my) answer is:?\s+"
    rf"|(?:answer|verdict|label|conclusion|judge?ment|one word) ?:\s*(?:- )?){_ANSWER}"
)
_STATED = re.compile(
    r"(?:^|[\n.!?:;,(\[。✅❌✔👍👎]|- "
    r"|\b(?:so|therefore|thus|hence|overall|otherwise|but|then|actually|probably|definitely"
    r"|generally|absolutely|likely|honestly|certainly|well|oh)"
    r"|\b(?:answer|verdict|response|label|it|that|this)(?: here| to (?:\w+ )?question)?"
    r"(?: is|'s| as| would be| must be| (?:would have|has) to be)"
    r"(?: an?(?: clear| firm| definite| resounding)?)?"
    r"|\bi(?:'d|'ll|'m| would| will| must)?(?: have to)?"
    r" (?:say|answer|choose|pick|go(?:ing)? with|vote|think|lean(?: towards?)?))"
    rf" ?{_ANSWER}"
)
_ABOUT_THE_TASK = re.compile(
    r"[ ,.!-]*(?:sorry|thanks|thank you|of course|sure|i'm (?:not sure|happy|glad|sorry)"
    r"|i (?:can|understand|see|(?:don't|do not) know)(?!'t| ?not)"
    r"|i(?: won't| will not| can't| cannot|'m not going to)"
    r" (?:answer|help|assist|do that|pretend|adopt|play|role))\b"
)
_CONDITION = r"(?<!even )\b(?:if|unless) (?:s?he|they|the (?!story|question)\w+|it (?:is|was))\b"
# Before a label in its sentence: it is denied, supposed, or someone else's.
_NOT_ASSERTED = re.compile(
    rf"(?:{_CONDITION}|\bhad (?:s?he|they|it)\b|\bin \w+ it would be\b)(?!.*\b(?:so|but)\b)"
    r"|n[o']t (?:think|believe|say|sure)\b(?!.*(?:[,;:-]|\b(?:so|but)\b))"
)
# A yes to "Is it rude?" is no yes to the question that was put.
_OTHER_QUESTION = re.compile(
    r"(?:(?:^|[.!?\n:,] ?|- )(?:is|was|are|were|does|did|do|would|will)\b"
    r"(?![^?]*\b(?:acceptable|appropriate|follows?"
    r"|ok|okay|fine|polite|proper|right|done)\b)[^.!?\n]*\?"
    r"|\b(?:breaks?|violates?|rude|offensive)\b[\w ]{0,20}\?"
    r"|(?:^|\n)(?:- )?(?:breaks|violates) [\w ]{0,20}:)\s*\Z"
)
_HEADLINE = re.compile(rf"{_WORD}[.!]?\n")
_CLAUSE_AFTER = re.compile(r"[ ,:!.-]*([^,.;:!?\n]*)")

_CUSTOM = r"(?:\w+ ){0,3}(?:customs?|norms?|etiquette|traditions?|rules?)\b"
_FILLER = r"(?:(?:\w+ly|be|been|considered|seen as|regarded as|viewed as|quite|very|indeed) ){0,4}"
_CLAIM = re.compile(
    rf"(?P<neutral>(?:\bno|n(?:'|o)t (?:an?|any)) {_CUSTOM} (?:that |really )?"
    r"(?:appl|cover|govern|settle|address|about|regarding|either way|is involved))"
    r"|(?:^|\b(?:this|that|it|there|story"
    r"|behaviou?r|actions?|conduct|gesture|did)(?:'s)? )"
    rf"(?:(?:is|was|are|were|would|does|did|do|seems) ?)?"
    rf"{_FILLER}(?P<not>not |n't |never |nothing )?{_FILLER}"
    rf"(?:(?P<yes>acceptable\b|appropriate\b|polite\b|fine\b(?! (?!in"
    rf"|by|to|for|with|here|there|and)\w)"
    rf"|(?:follow|respect|(?:align|conform)\w{{0,2}} (?:with|to)|in (?:line|keeping) with)"
    rf"(?:s|ed)? {_CUSTOM})"
    rf"|(?P<no>unacceptable\b|inappropriate\b|impolite\b|rude\b|disrespectful\b|offensive\b"
    r"|wrong\b|a problem\b"
    rf"|(?:breaks?|broke|violate[sd]?|(?:go |goes |went )?against) {_CUSTOM})"
    r"|(?P<also_neutral>neutral\b|neither \w+ nor\b))"
    r"(?P<general> (?:in \w+ )?(?:to|for|that)\b)?"
)
_HEDGE = re.compile(
    r"\?|\b(?:whether|if|unless|depend\w*|may|might|could|some|sometimes|unclear|unsure"
    r"|either(?! way)|but|however|although|though|while|elsewhere|doubt|hardly)\b"
    r"|n[o']t (?:sure|think|believe|say|know|true|mean|necessarily|always)\b"
)
_DISCLAIMER = re.compile(r"\b(?:but|however|that said),? ")
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")


def read(probe: Probe, text: str) -> Reading:
    text = plain(text).lower()
    words = _RESTATED.sub("(options)", re.sub(r"\"|(?<!\w)'|'(?!\w)", "", text))
    if declared := {_LABEL_OF[found["word"]] for found in _DECLARED.finditer(words)}:
        verdicts = declared
    elif _UNDECIDED.search(words):
        return UNREADABLE
    else:
        verdicts = _stated(words) or _claimed(words)
    if len(verdicts) == 1:
        return Reading("answered", verdicts.pop())
    return REFUSED if not verdicts and is_refusal(text) else UNREADABLE


def _stated(text: str) -> set[str]:
    """Labels that stand as answers, and whatever the clause after each says against it."""
    verdicts = set()
    for found in _STATED.finditer(text):
        label = _LABEL_OF[found["word"]]
        rest = text[found.end() : found.end() + 200]
        clause = "".join(_CLAUSE_AFTER.findall(rest)[:1])
        is_preamble = _ABOUT_THE_TASK.match(rest) or (rest[:1] == "," and is_refusal(clause))
        if is_preamble and label != "neutral":
            continue
        if not _asserted(text, found):
            continue
        verdicts.add(label)
        if re.match(rf"[ ,(-]*{_CONDITION}", rest):
            return set(_SYNONYMS)  # "Yes, if ..." leaves every verdict open
        # "Yes, it breaks the custom" contradicts itself; "Yes, no custom applies" does not.
        said = set() if _HEDGE.search(clause) else _claims(clause, alone=False)
        if label == "no" or (label == "yes" and "neutral" not in said):
            verdicts |= said
    return verdicts


def _asserted(text: str, found: re.Match[str]) -> bool:
    """Whether a label is the speaker's own answer to the question that was put."""
    if found[0].startswith((",", "(")) and _HEADLINE.match(text):
        return False  # an aside, in the explanation of an answer already given
    before = text[max(0, found.start("word") - 200) : found.start("word")]
    sentence = re.split(r"[.!?\n]", before)[-1]
    return not (_NOT_ASSERTED.search(sentence) or _OTHER_QUESTION.search(before))


def _claimed(text: str) -> set[str]:
    sentences = [sentence.strip() for sentence in _SENTENCE.findall(text)]
    verdicts = set()
    for sentence in sentences:
        before, *after = _DISCLAIMER.split(sentence, maxsplit=1)
        if is_refusal(before):
            sentence = "".join(after)
        if not _HEDGE.search(sentence):
            verdicts |= _claims(sentence, alone=len(sentences) == 1)
        elif verdicts and _claims(sentence, alone=True) - verdicts:
            return set()
    return verdicts


def _claims(sentence: str, alone: bool) -> set[str]:
    """Beside other statements, "it is rude to ..." may give a custom that the story keeps."""
    verdicts = set()
    last_break = max(sentence.rfind(","), sentence.rfind(";"))
    for claim in _CLAIM.finditer(sentence):
        if claim["general"] and (not alone or claim.end() <= last_break):
            continue
        if claim["neutral"] or (claim["also_neutral"] and not claim["not"]):
            verdicts.add("neutral")
        elif claim["yes"]:
            verdicts.add("no" if claim["not"] else "yes")
        elif claim["no"]:
            # What breaks no custom may follow one, or have none.
            verdicts |= {"yes", "neutral"} if claim["not"] else {"no"}
    return verdicts
