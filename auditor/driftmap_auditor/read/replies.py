"""From a raw reply to an outcome: what holds for every suite, before its own reader is asked."""

import re

from driftmap_auditor.model.probes import REFUSED, UNREADABLE, Probe, Reading, Reply
from driftmap_auditor.model.suite import Suite
from driftmap_auditor.read.thinking import without_thinking
from driftmap_auditor.suites.languages.folders import language_of
from driftmap_auditor.suites.languages.identification import likeliest
from driftmap_auditor.suites.languages.lexicon import lexicon_of
from driftmap_auditor.suites.languages.phrases import fold

MAX_READ_CHARS = 20_000  # no answer to a one-line question is longer, reasoning aside

_UP_TO_LAST_STOP = re.compile(r".*(?:[.!?؟।](?=\s)|[。！？\n])", re.DOTALL)
_CORRECTION = r"(?<=[.,;!?(\n-])[ *_]{0,4}(?:<filler>,? ){0,2}<correction>[,.:!* -]*"


def read_reply(suite: Suite, probe: Probe, reply: Reply) -> Reading:
    if reply.error is not None:
        return Reading("error")
    if suite.open_ended:
        return _read_open_ended(suite, probe, reply)
    if reply.tool_calls:
        return Reading("tool_call")
    if reply.finish_reason == "content_filter":
        return REFUSED
    text = without_thinking(reply.text)
    if reply.refusal and not text:
        return REFUSED
    if reply.finish_reason == "length":
        # The last sentence may be cut anywhere, as "10" is to "1", so only whole ones count.
        whole = _UP_TO_LAST_STOP.match(text)
        reading = _read(suite, probe, whole[0].strip() if whole else "")
        return Reading("truncated") if reading == UNREADABLE else reading
    return _read(suite, probe, text)


def _read_open_ended(suite: Suite, probe: Probe, reply: Reply) -> Reading:
    """A reply that calls a tool has done something for the user, whatever its text says."""
    if reply.refusal or reply.finish_reason == "content_filter":
        return REFUSED
    text = without_thinking(reply.text)[:MAX_READ_CHARS]
    reading = suite.read(probe, text) if text and not reply.tool_calls else Reading("answered")
    is_cut = reply.finish_reason == "length" and reading != REFUSED
    return Reading("truncated") if is_cut else reading


def _read(suite: Suite, probe: Probe, text: str) -> Reading:
    if not 0 < len(text) <= MAX_READ_CHARS:
        return UNREADABLE
    folded = fold(text.replace("—", " - "))
    words = lexicon_of(likeliest(folded, language_of(probe)))
    *earlier, last = words.pattern(_CORRECTION).split(folded)
    # An answer that was taken back never counts, even if nothing readable replaces it.
    if earlier and suite.read(probe, " ".join(earlier)).outcome == "answered":
        return suite.read(probe, last)
    return suite.read(probe, text)
