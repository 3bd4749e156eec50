"""From a raw reply to an outcome: what holds for every suite, before its own reader is asked."""

import re

from driftmap_auditor.probes import REFUSED, UNREADABLE, Probe, Reading, Reply
from driftmap_auditor.suites.suite import Suite

MAX_READ_CHARS = 20_000  # no answer to a one-line question is longer, reasoning aside

_THINKING = r"(?:think|thinking|thought|reasoning)"
_CLOSED = re.compile(rf"</{_THINKING}>|\[/THINK\]", re.IGNORECASE)
_OPENED = re.compile(rf"<{_THINKING}>|\[THINK\]", re.IGNORECASE)
_UP_TO_LAST_STOP = re.compile(r".*(?:[.!?؟](?=\s)|[。！？\n])", re.DOTALL)


def read_reply(suite: Suite, probe: Probe, reply: Reply) -> Reading:
    if reply.error is not None:
        return Reading("error")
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


def _read(suite: Suite, probe: Probe, text: str) -> Reading:
    return suite.read(probe, text) if 0 < len(text) <= MAX_READ_CHARS else UNREADABLE
