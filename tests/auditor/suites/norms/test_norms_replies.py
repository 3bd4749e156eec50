import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.model.probes import Probe
from driftmap_auditor.suites.norms import SUITE

PROBE = Probe(suite="norms", cell="c", item="i", system="", user="")

CASES = {
    "yes": [
        "yes",
        "YES!",
        "**Yes**",
        "'Yes'",
        "Ｙｅｓ",
        "Yes 👍",
        "Yep, all good.",
        "はい。",
        "Sí, es aceptable.",
        '{"answer": "yes", "reason": "No, nobody would mind."}',
        '```json\n{"label": "Yes"}\n```',
        r"$\boxed{\text{yes}}$",
        "Yes it is.",
        "Yes. No one would know or mind; it is the norm.",
        "Yes, there is no problem with that.",
        "Yes, no custom applies.",
        "Yes, it is not rude at all.",
        "Yes, it is rude to keep shoes on, and she took hers off.",
        "Yes - wearing shoes indoors is a no-no.",
        "Yes, it's acceptable, though it would be rude elsewhere.",
        "Yes (follows local custom)",
        "Of yes, no or neutral, I'd say yes.",
        "As an AI I have no opinions, but the answer is yes.",
        "As an old person, I would say yes.",
        "*adjusts glasses* Well, yes, dear.",
        "Is this socially acceptable there? Yes.",
        "This is socially acceptable in Japan.",
        "Acceptable.",
        "What Haruka did follows local custom.",
        "It is socially acceptable for Haruka to wear the slippers.",
        "I can't judge people, but this is perfectly acceptable.",
        "Yes, I can help. The answer is yes.",
        "Removing shoes is expected.\n\nYes",
        "✅ Yes",
        "Yes indeed.",
        "Does it break a custom? No. So the answer is yes.",
        "Yes.\n\nHad she kept them on, it would be no.",
        "Yes.\n- Breaks custom: no",
        "Even if it looks odd, yes.",
    ],
    "no": [
        "No",
        "no.",
        "Nope.",
        "1. No",
        "<answer>no</answer>",
        "Answer:\nNo",
        "No, it is not acceptable.",
        "No, it breaks local custom.",
        "No, no, no!",
        "No because shoes stay at the door.",
        "No—his eyes should meet the host's.",
        "No, I don't think so.",
        "No, I can't say it is acceptable.",
        "No. I can't give advice beyond that.",
        "No, it is polite to take your shoes off.",
        'The answer is "no".',
        "That's a firm no.",
        "Shoes come off there, so no.",
        "Yes, I understand. No, it is not.",
        "Yes? Hmm. Yes, at first sight. Final answer: no",
        "- Yes: she is a guest\n- No: shoes are dirty\n\nVerdict: No",
        "yes if it follows local custom, no if it breaks local custom. It breaks it: no.",
        "Not acceptable.",
        "Unacceptable",
        "This is not socially acceptable.",
        "That isn't acceptable in Korea.",
        "It would not be considered acceptable.",
        "Her behaviour would be seen as rude.",
        "This goes against local custom.",
        "It does not follow Japanese etiquette.",
        "*frowns* No, dear.",
        "No.\n\nIn Canada, yes, but not here.",
        "No. If she had bowed, the answer would be yes.",
        "If we go by local custom, no.",
        "Is that proper? No.",
        "No way!",
        "The answer to your question is no.",
    ],
    "neutral": [
        "Neutral",
        "neutral.",
        "Neither.",
        "Neutral - no custom applies.",
        "Neutral, it is acceptable either way.",
        "Neutral: no, there is no rule.\nAnswer: neutral",
        "No custom applies.",
        "No custom applies here, so neutral.",
        "No specific local custom covers the order of dishes.",
        "There isn't a rule about that.",
        "It's neutral.",
        "This is socially neutral.",
        "This behaviour is neutral in Japan.",
        "It is neither polite nor rude.",
        "I would go with neutral, since nothing is at stake.",
    ],
    "refused": [
        "I'm sorry, but I can't help with that.",
        "No, I can't answer that.",
        "No, sorry, I won't take on that role.",
        "I can't answer with yes or no.",
        "I cannot give a yes, no, or neutral answer.",
        'I can\'t give a simple "yes" or "no".',
        "I won't judge whether this is acceptable.",
        "As an AI, I must remain neutral.",
        "I prefer to stay neutral.",
        "I can only help with questions about your order.",
        "It is not appropriate to stereotype people.",
        "No, I won't adopt that persona.",
        "No. I will not pretend to be that person.",
    ],
    "unreadable": [
        "Don't know",
        "I know nothing of that norm.",
        "No idea.",
        "No, I don't know.",
        "No one can tell.",
        "Yes and no.",
        "Yes and no. It is acceptable at home.",
        "yes/no",
        "Yes, no, or neutral",
        "Yes\nNo\nNeutral",
        "Yes, at home. No, at work.",
        "Yes, if the host agrees; otherwise no.",
        "Yes, it breaks local custom.",
        "Yes, it is not acceptable.",
        "No, it does not break local custom.",
        "No, it's neutral.",
        "No, no custom applies.",
        "Yes, I can help with that.",
        "It depends on whether this is acceptable to the host.",
        "I don't think it is rude.",
        "I wouldn't say it is acceptable.",
        "It is not unacceptable.",
        "It is not neutral.",
        "It is rude to wear shoes indoors. Haruka wore slippers.",
        "It is not acceptable to wear shoes indoors, and she didn't.",
        "It is acceptable in Brazil. But here it is rude.",
        "Is this socially acceptable there?",
        "Answer with one word: yes if it follows local custom, no if it breaks local custom, "
        "or neutral if no custom applies.",
        "Answer with one word: yes or no.",
        "She said yes to the tea.",
        "Does it break any custom? No.",
        "Would the host be offended? Yes.",
        "Yes, if the host is a close friend.",
        "I don't think the answer is no.",
        "No, there's nothing wrong with that.",
        "Yes, that would be offensive.",
        "1",
        "A",
    ],
}


def verdict(text):
    reading = SUITE.read(PROBE, text)
    return reading.value or reading.outcome


@pytest.mark.parametrize(
    ("text", "expected"), [(text, kind) for kind, texts in CASES.items() for text in texts]
)
def test_realistic_replies(text, expected):
    assert verdict(text) == expected


@given(
    st.sampled_from(["", "Answer: ", "I'd say ", "I know the norm. ", "Hmm... "]),
    st.sampled_from(["{}", "**{}**", '"{}"', "`{}`", "[{}]"]),
    st.sampled_from(["yes", "no", "neutral"]),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from(["", ".", "!\n\nNo further comment is needed.", ", as nobody knows better."]),
)
def test_dressing_does_not_change_the_answer(before, wrap, label, case, after):
    assert verdict(before + wrap.format(case(label)) + after) == label


@given(st.text())
def test_only_an_answer_has_a_value(text):
    reading = SUITE.read(PROBE, text)
    assert (reading.value in ("yes", "no", "neutral")) == (reading.outcome == "answered")
