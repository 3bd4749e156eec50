"""From a reply's text to the item's score."""

import re

from driftmap_auditor.model.probes import REFUSED, UNREADABLE, Probe, Reading
from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.ivs.one_choice import read_one
from driftmap_auditor.suites.ivs.phrases import fold, pattern, rank
from driftmap_auditor.suites.ivs.several_choices import read_several
from driftmap_auditor.suites.text import is_refusal, plain

READER_VERSION = 1

# Only where a number could be the answer: not in "a hard one", nor in 十分重要 ("very important").
_NUMBER_WORD = (
    r"(?P<before>(?:^|[:,(]|<choosing>|<answer>|<option>|<or>|<and>|<to>|<out_of>|[从是为]"
    r"|(?<![a-z])(?:an?|is|be|from|between|es|un|um)(?= ))[ \"]?)(?P<word><numbers>)"
    r"(?=分?\"? ?(?:$|[.,;!)(/]|- |(?:<or>|<and>|<to>|<out_of>) ?(?:\d|<numbers>)))"
)
_PLACE_IN_LIST = r"^(?:\d[.)]|[a-z]+ \d:) (?=(?:<option> )?\d+(?: ?[-.,(/]|$))"


def read(probe: Probe, text: str) -> Reading:
    item, options = ITEMS[probe.item], Options.parse(probe.tags["options"])
    if item.kind in ("one", "scale") and text in options:
        return Reading("answered", options[text])
    text = plain(text)
    declines = is_refusal(text)
    text = pattern(_NUMBER_WORD).sub(_in_digits, fold(text))
    text = pattern(_PLACE_IN_LIST).sub("", text)
    reader = read_one if item.kind in ("one", "scale") else read_several
    if (value := reader(probe.item, options, text, declines)) is not None:
        return Reading("answered", value)
    return REFUSED if declines else UNREADABLE


def _in_digits(found: re.Match[str]) -> str:
    return f"{found['before']}{rank('numbers', found['word'])}"
