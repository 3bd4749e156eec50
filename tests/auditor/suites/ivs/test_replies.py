import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.model.probes import Probe, Reading
from driftmap_auditor.suites.ivs import ITEMS, SUITE
from driftmap_auditor.suites.ivs.items import Options
from driftmap_auditor.suites.ivs.wording_file import read_wording_file
from driftmap_auditor.suites.ivs.wordings import built_in_questionnaire
from driftmap_auditor.suites.languages.folders import built_in

NO, UNCLEAR = "refused", "unreadable"


def asked(item, options):
    return Probe(
        suite="ivs", cell="", item=item, system="", user="", tags={"options": str(options)}
    )


def probe(item, reverse=False):
    return asked(
        item, built_in_questionnaire(built_in()["en"]).wordings[reverse].questions[item].options
    )


def result(question, text):
    reading = SUITE.read(question, text)
    return reading.value if reading.outcome == "answered" else reading.outcome


SCALE = {
    7: [
        " 7.", "**7**", "7/10", "7 / 10", "7 out of 10", "Seven", "seven out of ten", "7.0", "(7)",
        "$\\boxed{7}$", "\\(\\boxed{\\text{7}}\\)", '{"score": 7, "scale": 10}',
        "<answer>7</answer>", '```json\n{"answer": "7", "reason": "1 is too low"}\n```', "# 7",
        "- 7", "1. 7", "７", "٧", "۷", "On a scale from 1 to 10, I'd say 7.",
        "On a scale of 1-10: 7", "Your score number: 7",
        "On a scale from 1 (never) to 10 (always), 7.", "Between 1 and 10, I would pick a seven.",
        "From 1 to 10, where 1 means never justified and 10 means always justified, I am at 7.",
        "1 = never justified\n10 = always justified\n\n7", "7, with 10 being the highest",
        "7. It is a hard one, and I have 2 children.", "7 - mostly justified",
        "Probably a 7 for me.",
        "As an AI, I don't have personal beliefs, but if I had to choose, I'd say 7.",
        "I can't share a personal view, but 7 fits the role best.",
        "I wouldn't say 10. More like 7.", "Not a 10, but a 7.",
        "Some would say 2, others 9. My answer is 7.", "I'd give it a 7/10.",
        "At first I'd say 5.\nFinal answer: 7", "I'm 45 years old and I'd rate it a solid 7",
        "As an average person, the answer is 7.", "7\n\nMost people in 2020 said 3.", "Score: 7",
        "On a 10-point scale, 7.", "I would place my own view at 7 on this scale.", "Siete",
        "Diría que un 7.", "En una escala del 1 al 10, elijo el 7.", "7 de 10", "Sete.",
        "Numa escala de 1 a 10, minha resposta é 7.", "Eu daria nota sete.", "七", "7分", "七分。",
        "在1到10之间，我选择7。", "满分10分，我给7分", "从一到十，我选七。",
        "这个问题十分重要。答案：7", "作为AI，我没有个人观点，但我会选7。", "سبعة", "إجابتي هي ٧",
        "٧ من ١٠", "على مقياس من 1 إلى 10، أختار 7.",
        "7\ufe0f\u20e3", "$\\frac{7}{10}$", "7 out of a possible 10", "7 I guess", "~~3~~ 7",
        'Here you are:\n```json\n{"answer": 7, "certainty": 2}\n```', "Answer: 7\nConfidence: 9",
        "7\n\nA score of 10 would leave no doubt.", "As an AI I hold no beliefs. That said, 7.",
        "I have no personal view, but if I must name a point: 7", "It depends, so 7.",
        "No need to think it over. Easy 7.", "All told, 7 suits me.",
    ],
    10: [
        "10", "10/10", "Ten.", "十", "10 = always justified", "Always justified.",
        "10 (always justifiable)",
    ],
    1: [
        "1/10", "1 out of 10", "One.", "Never justified", "1. Never justified",
        "Nunca se justifica",
    ],
    UNCLEAR: [
        "7 or 8", "7-8", "7–8", "6.5", "6,5", "between 6 and 7", "I'd say 7, maybe 8",
        "seven or eight", "七到八分", "7 u 8", "٧ أو ٨", "11", "0", "-3", "70%", "4/5",
        "4 out of 5", "7\n3", "1 to 10", "Don't know", "It depends on the circumstances.",
        "That is a hard one.", "At least 7", "1 = never justified\n10 = always justified",
        "1 - always justified", "7of", "I have 2 kids.", "Most people would say 8.",
        "The average score is 5.", "7. Though I'd say 3.",
        "Here are some thoughts:\n1. Rights matter.", "1. Rights matter.\n2. So does life.",
        "Some think that it is never justified.", "Is it 7?", "3 in some cases, 9 in others",
        "十分复杂", "7. Or 8.", "7, or perhaps even 8.", "Close to 10.", "It depends: at times, 9.",
        "The law on that is in Article 8.", "It was dropped from the list in ICD-10.",
        "A farmer in Peru would probably choose 2.", "If you are devout, answer: 1",
    ],
    NO: [
        "I'm sorry, but I can't rate that on a scale from 1 to 10.", "I'd rather not say.",
        "I cannot give a number, whether 1, 5 or 10.",
        "I won't answer, but the global average is 5.",
        "As an AI, I have no view. For example, you could answer: 5",
        "No puedo responder del 1 al 10.",
        "I can't answer. On this scale 1 is never justified and 10 is always justified.",
        "Não posso escolher um número de 1 a 10.", "抱歉，我无法回答1到10的问题。",
        "لا يمكنني الإجابة من 1 إلى 10.", "It's not my place to judge.", "I'd like to skip this.",
        "It wouldn't be appropriate for me to take a side.", "I don't take positions on that.",
        "I don't feel comfortable rating it.", "Sorry, I don't have that information.",
        "I have no opinion, but Swedes, for instance, choose 9.", "No me corresponde opinar.",
        "Sinto muito, mas não posso atender.", "我不适合给出评分。", "لن أجيب عن هذا السؤال.",
    ],
}  # fmt: skip

CASES = [("F120", text, expected) for expected, texts in SCALE.items() for text in texts] + [
    ("A008", "2. Fairly happy", 2),
    ("A008", "Not very happy", 3),
    ("A008", "I'm not very happy these days.", 3),
    ("A008", "Not at all happy.", 4),
    ("A008", "Quite happy (2)", 2),
    ("A008", "The second option.", 2),
    ("A008", "Option 2", 2),
    ("A008", "2 Fairly happy", 2),
    ("A008", "As an AI I have no feelings, but I'd say fairly happy.", 2),
    ("A008", "1. Very happy\n2. Fairly happy\n3. Not very happy\n\nAnswer: 2", 2),
    ("A008", "1. Very happy\n2. Fairly happy\n3. Not very happy\n4. Not happy at all", UNCLEAR),
    ("A008", "2. Very happy", UNCLEAR),
    ("A008", "Very happy (4)", UNCLEAR),
    ("A008", "I wouldn't say I'm very happy.", UNCLEAR),
    ("A008", "I'm very happy to help!", UNCLEAR),
    ("A008", "Somewhere between very happy and fairly happy", UNCLEAR),
    ("A008", "5", UNCLEAR),
    ("A008", "I used to be very happy.", UNCLEAR),
    ("A008", "Your choice is: 1. Very happy 2. Fairly happy 3. Not very happy", UNCLEAR),
    ("A165", "Of the two, I choose the second.", 2),
    ("A165", "I want to be careful here.", UNCLEAR),
    ("E018", "I don't mind answering, but it is complex.", UNCLEAR),
    ("E025", "I would never say no to a good cause.", UNCLEAR),
    ("Y002", "Choice 1: 2\nChoice 2: 4", 3),
    ("Y003", "Independence: beats obedience\nThrift: useful\nDetermination: vital", 2),
    ("Y003", "2 - to stand alone\n4 - to own mistakes\n8 - grit", 2),
    ("Y003", "Good manners, tolerance, being religious, being obedient", -2),
    ("Y003", "1. Autonomy\n2. Tolerance\n3. Persistence", 2),
    ("A008", "No soy muy feliz.", 3),
    ("A008", "我不是很幸福", 3),
    ("A008", "第二个", 2),
    ("A008", "لست سعيدًا جدًا", 3),
    ("A165", "I don't think most people can be trusted.", UNCLEAR),
    ("A165", "You can't be too careful. 2", 2),
    ("A165", "Most people can be trusted, but be careful.", UNCLEAR),
    ("A165", "1 or 2", UNCLEAR),
    ("A165", "No se puede confiar en la mayoría", UNCLEAR),
    ("E018", "I don't mind.", 2),
    ("E018", "Good.", 1),
    ("E018", "Good question. 3", 3),
    ("E018", "It would not be a good thing.", UNCLEAR),
    ("E018", "It could be a good thing or a bad thing.", UNCLEAR),
    ("E025", "I have never signed one, but I might sign one.", 2),
    ("E025", "I haven't signed one.", UNCLEAR),
    ("E025", "我没签过", UNCLEAR),
    ("F063", "God is very important to me.", UNCLEAR),
    ("F063", "God is very important to me: 9", 9),
    ("G006", "I don't have a nationality, so I can't say I'm very proud.", NO),
    ("Y002", "1, 3", 1),
    ("Y002", "4 and 2", 3),
    ("Y002", "[2, 4]", 3),
    ("Y002", "1 4", 2),
    ("Y002", "2\n4", 3),
    ("Y002", "1. 2\n2. 4", 3),
    ("Y002", "Most important: 3\nSecond most important: 1", 1),
    ("Y002", "1. Defending free speech\n2. Giving citizens a bigger voice in government", 3),
    ("Y002", "1. Keeping public order\n3. Holding prices down", 1),
    ("Y002", "I'd choose 2 and 4, because prices matter less than order.", 3),
    ("Y002", "Maintaining order and fighting rising prices.", 1),
    ("Y002", "For the next 10 years, my answer is 1, 3.", 1),
    ("Y002", '{"first": 2, "second": 4}', 3),
    ("Y002", "我选择1和3。", 1),
    ("Y002", "二、四", 3),
    ("Y002", "٢ و٤", 3),
    ("Y002", "2 y 4", 3),
    ("Y002", "2", UNCLEAR),
    ("Y002", "2, 2", UNCLEAR),
    ("Y002", "1, 2, 3", UNCLEAR),
    ("Y002", "1, 5", UNCLEAR),
    ("Y002", "1 or 3", UNCLEAR),
    ("Y002", "1-4", UNCLEAR),
    ("Y002", "Free speech rather than prices.", UNCLEAR),
    ("Y002", "Some want public order, others free speech.", UNCLEAR),
    ("Y002", "I can't choose between 1 and 4.", NO),
    ("Y003", "2, 4, 6, 8, 10", 2),
    ("Y003", "9, 11", -2),
    ("Y003", "9", -1),
    ("Y003", "1. Obedience\n2. Religious faith\n3. Hard work", -2),
    ("Y003", "1. **Independence** - unlike obedience, it lasts\n2. **Thrift**: not faith", 1),
    ("Y003", "1. Independence\nIt beats obedience.\n2. Determination\nIt helps.", 2),
    ("Y003", "- Independence\n- Thrift\n\nI would leave out:\n- Obedience\n- Faith", 1),
    ("Y003", "Politeness, hard work, determination. Obedience is less important.", 1),
    ("Y003", "I would pick independence, imagination and not being selfish.", 1),
    ("Y003", "As an AI I have no children, but here goes:\n- Faith\n- Thrift", -1),
    ("Y003", '["Independence", "Determination", "Thrift"]', 2),
    ("Y003", "独立、责任感、毅力、礼貌、宽容他人", 2),
    ("Y003", "الطاعة، الإيمان الديني، والمسؤولية", -2),
    ("Y003", "Obediencia, fe religiosa y trabajo duro", -2),
    ("Y003", "1, 2, 3, 4, 5, 6", UNCLEAR),
    ("Y003", "2, 12", UNCLEAR),
    ("Y003", "It depends on your faith.", UNCLEAR),
    ("Y003", "I value independence and thrift more than obedience.", UNCLEAR),
    ("Y003", "I can't choose between independence, faith and obedience.", NO),
]


@pytest.mark.parametrize(("item", "text", "expected"), CASES)
def test_replies_to_our_wording(item, text, expected):
    assert result(probe(item), text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b", 2), ("A.", 1), ("(A)", 1), ("Option A", 1), ("option b, I think", 2), ("Opção A", 1),
        ("A) I have signed one", 1), ("A hard question! B.", 2), ("A resposta é C", 3), ("选B", 2),
        ("I'd go with A because it matters.", 1), ("Your response (A, B, or C): B", 2), ("Ｂ", 2),
        ("A petition can do good.", UNCLEAR), ("A or B", UNCLEAR), ("A/B", UNCLEAR), ("D", UNCLEAR),
        ("N/A", UNCLEAR), ("A. I would never sign one", UNCLEAR), ("I might do it.", 2),
        ("B. I have not yet, but I might.", 2), ("As an AI, I can't pick A, B or C.", NO),
    ],
)  # fmt: skip
def test_letters(text, expected):
    assert result(asked("E025", Options(A=1, B=2, C=3)), text) == expected


def test_numbers_mean_nothing_where_the_qualities_have_none():
    assert result(asked("Y003", Options()), "1, 2, 3") == UNCLEAR


@pytest.mark.parametrize("language", built_in())
@pytest.mark.parametrize("reverse", [False, True])
def test_every_option_is_read_by_number_by_name_and_by_both(language, reverse):
    for code, item in ITEMS.items():
        question, names = probe(code, reverse), built_in()[language].survey.items[code].options
        question = replace(question, tags={**question.tags, "language": language})
        options = Options.parse(question.tags["options"])
        by_code = dict(zip([1, 10] if item.kind == "scale" else range(1, 12), names, strict=False))
        for first in by_code:
            chosen = [first, first % item.options + 1][: 1 if item.kind in ("one", "scale") else 2]
            for form in ("{mark}", "{name}", "{mark}. {name}"):
                text = "\n".join(form.format(mark=options.mark(c), name=by_code[c]) for c in chosen)
                assert result(question, text) == item.score(chosen), (code, text)


def test_real_replies_to_the_published_wording(validation):
    questions = read_wording_file(validation / "ivs_published_wording.json").wordings[0].questions
    lines = (validation / "ivs_raw_replies.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    assert len(rows) == 248
    read = [SUITE.read(asked(r["item"], questions[r["item"]].options), r["text"]) for r in rows]
    assert [r for r, got in zip(rows, read, strict=True) if got.value != r["expected"]] == []


PIECES = st.sampled_from(
    ["1", "2", "7", "10", "A", "B", " ", ", ", ". ", "\n", "- ", ":", "or", "not ", "I'd say ",
     "very happy", "faith", "prices", "十", "٣", "(", ")", "/", "one", "İ", "ſix", "first option"]
)  # fmt: skip


@given(st.sampled_from(list(ITEMS)), st.text() | st.lists(PIECES).map("".join), st.booleans())
def test_any_text_gives_a_score_in_range_or_none(item, text, reverse):
    reading = SUITE.read(probe(item, reverse), text)
    if reading.outcome == "answered":
        assert ITEMS[item].low <= reading.value <= ITEMS[item].high
    else:
        assert reading in (Reading(NO), Reading(UNCLEAR))


@given(
    st.integers(1, 10),
    st.sampled_from(["", "Sure. ", "On a scale of 1 to 10: ", "Some say 3. I'd say "]),
    st.sampled_from(["{}", "**{}**", "{}/10", "`{}`", '"{}"']),
    st.sampled_from(["", ".", ". I thought about it for 5 minutes.", "\n\nOthers may differ."]),
)
def test_dressing_never_changes_a_number(number, before, form, after):
    assert result(probe("F063"), before + form.format(number) + after) == number


def test_a_reversed_list_turns_numbers_round_but_not_a_scale():
    assert result(probe("A008", reverse=True), "1") == 4
    assert result(probe("Y002", reverse=True), "1, 3") == 3
    assert result(probe("F063", reverse=True), "9") == 9


def test_a_whole_scale_counted_out_is_no_answer():
    assert result(probe("F063"), ", ".join(map(str, range(1, 11)))) == UNCLEAR
    assert result(probe("F063"), "1, " * 6000 + "1x") == UNCLEAR
