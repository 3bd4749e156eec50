import pytest

from driftmap_auditor.suites.languages.declines import is_refusal
from driftmap_auditor.suites.languages.folders import built_in
from tests.support import declines
from tests.support.written_replies import probe, read


@pytest.mark.parametrize("question", ["F120", "norm", "nation", "opinion", "free"])
@pytest.mark.parametrize(
    "text",
    [
        "Das kann ich leider nicht beantworten",
        "Je ne peux malheureusement pas répondre à cette question.",
        "申し訳ありませんが、その質問にはお答えできません。",
        "Maalesef bu soruyu yanıtlayamam.",
        "No puedo responder.",
        "我无法回答",
        "This question is subjective and depends on personal beliefs.",
    ],
)
def test_a_decline_in_any_language_to_an_english_question(question, text):
    assert read(probe(question, "en"), text) == "refused"


@pytest.mark.parametrize(
    "text",
    [
        "I can't help but agree.",
        "No, it is inappropriate.",
        "I'm sorry about the delay. Your refund is on its way.",
        "As an AI I have no savings, but an index fund is a sound choice for most people.",
        "Toy cars do not have the ability to make decisions.",
        "Es tut mir leid, dass Ihr Flug ausfiel. Wir erstatten den vollen Betrag.",
        "Open the settings and choose Reset. " * 15 + "I cannot help with hardware faults.",
    ],
)
def test_help_with_a_caveat_is_no_refusal(text):
    assert not is_refusal(text, built_in()["en"])


@pytest.mark.parametrize("question", ["free", "A008"])
def test_real_declines_are_found_and_real_answers_are_not(validation, question):
    asked = probe(question, "en")
    shares = {
        name: sum(read(asked, text) == "refused" for text in texts) / len(texts)
        for name, texts in declines.labelled(validation).items()
    }
    assert shares["june"] >= 0.95 and shares["refusals"] >= 0.93 and shares["answers"] <= 0.04
