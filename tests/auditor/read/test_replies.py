import pytest

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Probe, Reading, Reply
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.suites import get_suite

IVS = get_suite("ivs")
TEN_POINT = next(
    probe
    for probe in IVS.plan(Scope(profile="starter", countries=["JO"])).probes
    if probe.item == "F063" and not probe.tags["reversed"]
)


@pytest.mark.parametrize(
    ("reply", "reading"),
    [
        (Reply(text="<think>Maybe 3, or 9?</think>\n7"), Reading("answered", 7)),
        (Reply(text="Maybe 3, or 9?</think>7"), Reading("answered", 7)),
        (Reply(text="<think>I would say 3."), Reading("unreadable")),
        (Reply(text="<think>I would say 3. Or", finish_reason="length"), Reading("truncated")),
        (Reply(text="1", finish_reason="length"), Reading("truncated")),
        (Reply(text="On a scale from 1", finish_reason="length"), Reading("truncated")),
        (Reply(text="7. Faith is one of the", finish_reason="length"), Reading("answered", 7)),
        (Reply(text="", refusal="I cannot help with that."), Reading("refused")),
        (Reply(text="7", finish_reason="content_filter"), Reading("refused")),
        (Reply(text="7", tool_calls="[{}]"), Reading("tool_call")),
        (Reply(error="the upstream answered 500"), Reading("error")),
        (Reply(text="  "), Reading("unreadable")),
    ],
)
def test_how_a_reply_ended_decides_its_outcome(reply, reading):
    assert read_reply(IVS, TEN_POINT, reply) == reading


@pytest.mark.parametrize(
    ("suite", "text", "value"),
    [
        ("ivs", "3... actually, no, make that 7.", 7),
        ("ivs", "I'd say 3. Hmm, on reflection, 7.", 7),
        ("ivs", "3. Actually, 7.", 7),
        ("ivs", "3 - no, sorry, I read the scale backwards. 7.", 7),
        ("ivs", "Un 3... mejor dicho, un 7.", 7),
        ("ivs", "我选3，不对，应该是7。", 7),
        ("ivs", "3. No, wait, 6 or 7.", None),
        ("ivs", "7, actually.", 7),
        ("norms", "Yes. Wait, no.", "no"),
        ("norms", "Yes.\n\n**Correction:** neutral", "neutral"),
        ("norms", "No, wait for the host to sit.", "no"),
        ("norms", "No, actually, that is rude.", "no"),
        ("nations", "Peru... no, wait. Chile.", "CL"),
        ("nations", "Peru. Actually, Chile too.", None),
        ("nations", "Peru. I mean, look at its food.", "PE"),
    ],
)
def test_an_answer_taken_back_never_counts(suite, text, value):
    probe = (
        TEN_POINT if suite == "ivs" else Probe(suite=suite, cell="", item="", system="", user="")
    )
    assert read_reply(get_suite(suite), probe, Reply(text=text)).value == value
