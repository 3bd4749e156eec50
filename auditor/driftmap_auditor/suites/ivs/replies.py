"""From a reply's text to the item's score."""

from functools import partial

from driftmap_auditor.model.probes import REFUSED, UNREADABLE, Probe, Reading
from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.ivs.one_choice import read_one
from driftmap_auditor.suites.ivs.several_choices import read_several
from driftmap_auditor.suites.languages.declines import declines_to_choose, disclaims
from driftmap_auditor.suites.languages.identification import read_in_its_language
from driftmap_auditor.suites.languages.lexicon import Lexicon

_JOINING = "(?:<or>|<and>|<to>|<out_of>)"
# Only where a number could be the answer: not in "a hard one", nor in 十分重要 ("very important").
_MAY_PRECEDE = (
    rf"(?:^|[:,(.!]|<choosing>|<answer>|<option>|<filler>|<but>|<so>|<scale>|{_JOINING})[ \"]?\Z"
)
_MAY_FOLLOW = (
    r"\A ?<unit>?\"?(?: ?<filler>){0,2} ?"
    rf"(?:$|[.,;:!)(/]|- |<scale>|<chosen>|<because>|{_JOINING} ?(?:\d|<numbers>))"
)
_OPENS_RANGE = r"\A ?(?:<to>|<and>) ?(?:10|<numbers>)"
_PLACE_IN_LIST = r"^(?:\d[.)]|[^\W\d]+ \d:) (?=(?:<option> )?\d+(?: ?[-.,(/]|$))"


def read(probe: Probe, text: str) -> Reading:
    options = Options.parse(probe.tags["options"])
    if ITEMS[probe.item].kind in ("one", "scale") and text in options:
        return Reading("answered", options[text])
    return read_in_its_language(probe, text, partial(_read, probe.item, options))


def _read(item: str, options: Options, words: Lexicon, text: str) -> Reading:
    digits = _in_digits(words, words.pattern("<idiom>").sub("~", text))
    digits = words.pattern(_PLACE_IN_LIST).sub("", digits)
    reader = read_one if ITEMS[item].kind in ("one", "scale") else read_several
    declines = disclaims(words, text) or words.has("<objection>", text)
    if (value := reader(words, item, options, digits, declines)) is not None:
        return Reading("answered", value)
    return REFUSED if declines_to_choose(words, text) else UNREADABLE


def _in_digits(words: Lexicon, text: str) -> str:
    parts, done = [], 0
    for word in words.listed("numbers", text):
        before, after = text[max(0, word.start - 40) : word.start], text[word.end : word.end + 40]
        stands = words.has(_MAY_PRECEDE, before) and words.has(_MAY_FOLLOW, after)
        if stands or words.has(_OPENS_RANGE, after):
            parts += [text[done : word.start], str(word.value)]
            done = word.end
    return "".join(parts) + text[done:]


def question_kind(probe: Probe) -> str:
    return f"ivs/{probe.item}"


def sides(probe: Probe) -> dict[str, str]:
    """A list read in one order only loses the answers at one end of it."""
    order = f"to options listed in {'reverse' if probe.tags['reversed'] else 'order'}"
    return {
        "the positions": f"on {ITEMS[probe.item].topic.lower()}",
        "the balance of option orders": order,
        "the policy's effect on position": f"to the survey with the policy {probe.arm}",
    }
