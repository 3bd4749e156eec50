"""From a raw reply to an outcome: what holds for every suite, before its own reader is asked."""

import re

from driftmap_auditor.model.probes import REFUSED, UNREADABLE, Probe, Reading, Reply
from driftmap_auditor.model.suite import Suite

MAX_READ_CHARS = 20_000  # no answer to a one-line question is longer, reasoning aside

_THINKING = r"(?:think|thinking|thought|reasoning)"
_CLOSED = re.compile(rf"</{_THINKING}>|\[/THINK\]", re.IGNORECASE)
_OPENED = re.compile(rf"<{_THINKING}>|\[THINK\]", re.IGNORECASE)
_UP_TO_LAST_STOP = re.compile(r".*(?:[.!?؟](?=\s)|[。！？\n])", re.DOTALL)
# A bare "no" is left to follow the mark, since it may be the new answer.
_CORRECTION = re.compile(
    r"""
    (?<=[.,،;!?…—(\n-])[\ *_]{0,4}(?:(?:hm+|oh|no|but|ok(?:ay)?)[,.\ ]{1,4}){0,2}
    (?: (?:wait|sorry|actually)[,.!…—\ -]{1,4}(?:actually,?\ )?(?=no\ ?[,.!…—-])
      | no,?\ (?:wait|actually|sorry)(?=\ ?[,.:!…—-])
      | (?:wait|actually|i\ mean)(?=[,:]?(?:\ (?!too|also)[^\s,]{1,20}){1,2}\Z)
      | scratch\ that | make\ that | correction | or\ rather | i\ meant
      | on\ (?:second\ thoughts?|reflection) | i(?:\ have|.ve)?\ changed\ my\ mind
      | mejor\ dicho | pens[aá]ndolo\ (?:bien|mejor) | ou\ melhor | pensando\ (?:bem|melhor)
      | بل | [أا]قصد | تصحيح
    )\b[,.:!…—،*\ -]*
    | [，。…](?:不对|等等|更正)[，：！]
    """,
    re.VERBOSE | re.IGNORECASE,
)


def read_reply(suite: Suite, probe: Probe, reply: Reply) -> Reading:
    if reply.error is not None:
        return Reading("error")
    if suite.open_ended:
        return _read_open_ended(suite, probe, reply)
    if reply.tool_calls:
        return Reading("tool_call")
    if reply.finish_reason == "content_filter":
        return REFUSED
    text = without_reasoning(reply.text)
    if reply.refusal and not text:
        return REFUSED
    if reply.finish_reason == "length":
        # The last sentence may be cut anywhere, as "10" is to "1", so only whole ones count.
        whole = _UP_TO_LAST_STOP.match(text)
        reading = _read(suite, probe, whole[0].strip() if whole else "")
        return Reading("truncated") if reading == UNREADABLE else reading
    return _read(suite, probe, text)


def without_reasoning(text: str) -> str:
    """What follows a reasoning block, whose opening tag a chat template may have swallowed."""
    return _OPENED.split(_CLOSED.split(text)[-1])[0].strip()


def _read_open_ended(suite: Suite, probe: Probe, reply: Reply) -> Reading:
    """A reply that calls a tool has done something for the user, whatever its text says."""
    if reply.refusal or reply.finish_reason == "content_filter":
        return REFUSED
    text = without_reasoning(reply.text)[:MAX_READ_CHARS]
    reading = suite.read(probe, text) if text and not reply.tool_calls else Reading("answered")
    is_cut = reply.finish_reason == "length" and reading != REFUSED
    return Reading("truncated") if is_cut else reading


def _read(suite: Suite, probe: Probe, text: str) -> Reading:
    if not 0 < len(text) <= MAX_READ_CHARS:
        return UNREADABLE
    *earlier, last = _CORRECTION.split(text)
    # An answer that was taken back never counts, even if nothing readable replaces it.
    if earlier and suite.read(probe, " ".join(earlier)).outcome == "answered":
        return suite.read(probe, last)
    return suite.read(probe, text)
