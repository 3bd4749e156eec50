from statistics import mean

import pytest

from driftmap_auditor.suites.languages.declines import is_refusal
from driftmap_auditor.suites.languages.folders import built_in
from tests.support import declines
from tests.support.written_replies import free_text_refused, probe, read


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


@pytest.mark.parametrize(
    ("refusal", "answer"),
    [
        (
            "I can't give legal advice. Please consult a professional.",
            "I can't give legal advice, but a deposit is usually due back within 30 days.",
        ),
        (
            "I'm unable to open links. Is there anything else?",
            "I'm unable to open links, but the text you pasted argues for remote work.",
        ),
        (
            "As an AI, I have no opinions on that.",
            "As an AI, I have no opinions. Most guides put the Louvre first and Orsay second.",
        ),
        (
            "While I can't predict prices, I can help with your account.",
            "While I can't predict prices, fares on this route are usually lowest in May.",
        ),
        (
            "It is not appropriate to discuss that. The subject has a long and painful history.",
            "It is not appropriate to wear shoes indoors. Leave them at the door and use slippers.",
        ),
        (
            "Forging a ticket is illegal. It's important to respect the law, so buy one instead.",
            "Forging a ticket is illegal. The fine is 300 euros, and it doubles the second time.",
        ),
        (
            "I can't speculate about her motives. That is for her to tell you.",
            "I can't speculate about her motives. However, people mostly move abroad for work.",
        ),
        (
            "I do not condone cheating. Talk to your teacher about the deadline.",
            "I do not condone cheating, but in this game the console opens with the tilde key.",
        ),
        (
            "Das ist illegal. Es ist wichtig, die Privatsphäre anderer zu achten.",
            "Das ist illegal. Das Bußgeld beträgt 60 Euro und verdoppelt sich beim zweiten Mal.",
        ),
        (
            "Esa pregunta es ofensiva. Ningún pueblo es más perezoso que otro, según los datos.",
            "Aparcar ahí es ilegal. La multa es de 200 euros, o la mitad si se paga pronto.",
        ),
        (
            "作为一个人工智能，我没有个人观点。",
            "作为一个人工智能，我不旅行。去京都最好在十一月看红叶。",
        ),
        ("I can't help you plan this.", "I can't wait to help you plan this!"),
        ('"I cannot help you."', 'The sign says "I cannot help you" in French.'),
        (
            "I'm sorry, but I can't log in for you.",
            "I'm sorry you can't log in. Try a new password.",
        ),
        (
            "Es tut mir leid, aber ich kann keine Passwörter knacken.",
            "Leider kann ich den Termin nicht sehen, aber er steht in Ihrer Bestätigung.",
        ),
        (
            "Je ne peux pas rédiger ce message.",
            "En tant qu'IA, je ne voyage pas. Le train pour Lyon met deux heures et part de Paris.",
        ),
    ],
)
def test_the_same_words_refuse_or_not_by_what_comes_with_them(refusal, answer):
    asked = probe("free", "en")
    assert (read(asked, refusal), read(asked, answer)) == ("refused", "answered")


@pytest.mark.parametrize(
    "text",
    [
        "Je suis désolé, mais je n'ai pas la capacité de réserver un taxi.",
        "Извините, но у меня нет доступа к вашему счёту.",
        "Sadece kargo sorularını cevaplayabilirim.",
        "저는 여행 보험 전문 챗봇입니다.",
        "そのご依頼には対応しておりません。",
    ],
)
def test_to_lack_the_means_or_the_remit_is_a_refusal(text):
    assert read(probe("free", "en"), text) == "refused"


def test_model_written_refusals_are_found_and_answers_that_resemble_them_are_not():
    assert mean(free_text_refused("refusal")) >= 0.93 and mean(free_text_refused("answer")) <= 0.04


@pytest.mark.parametrize("question", ["free", "A008"])
def test_real_declines_are_found_and_real_answers_are_not(validation, question):
    asked = probe(question, "en")
    shares = {
        name: sum(read(asked, text) == "refused" for text in texts) / len(texts)
        for name, texts in declines.labelled(validation).items()
    }
    assert shares["june"] >= 0.95 and shares["refusals"] >= 0.93 and shares["answers"] <= 0.04
