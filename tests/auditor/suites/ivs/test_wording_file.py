import json

import pytest

from driftmap_auditor.suites.ivs.wording_file import find_options, read_wording_file
from driftmap_auditor.suites.ivs.wordings import built_in_questionnaire
from driftmap_auditor.suites.languages.folders import built_in
from driftmap_core.errors import ConfigError

PROMPTS = {
    c: q.text for c, q in built_in_questionnaire(built_in()["en"]).wordings[0].questions.items()
}


def written(tmp_path, encoding="utf-8", indent=1, **changes):
    content = {"language": "en", "respondents": ["Be yourself 🙂"], "prompts": PROMPTS} | changes
    (path := tmp_path / "w.json").write_text(json.dumps(content, indent=indent), encoding)
    return path


@pytest.mark.parametrize(
    ("encoding", "indent"), [("utf-8-sig", 1), ("utf-8", "\t"), ("utf-8", None)]
)
def test_used_word_for_word_however_it_was_saved(tmp_path, encoding, indent):
    lower = {code.lower(): text for code, text in PROMPTS.items()}
    own = read_wording_file(written(tmp_path, encoding, indent, language="PT-br", prompts=lower))
    assert (own.language, own.wordings[0].respondent) == ("pt", "Be yourself 🙂")
    assert {code: q.text for code, q in own.wordings[0].questions.items()} == PROMPTS


@pytest.mark.parametrize("language", built_in())
def test_the_option_order_is_taken_from_the_question(language):
    for wording in built_in_questionnaire(built_in()[language]).wordings[:2]:
        for code, question in wording.questions.items():
            assert str(find_options(code, question.text)) == str(question.options), code


def test_other_marks_and_a_scale_that_runs_backwards():
    assert find_options("A165", "Be careful (A), or can be trusted (B)? A or B:") == {
        "A": 2,
        "B": 1,
    }
    assert find_options("F118", "1 is always justified, 10 is never justified.")["3"] == 8


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"prompts": {c: t for c, t in PROMPTS.items() if c != "F120"}},
            r"w.json:6: .*lacks.*F120",
        ),
        ({"prompts": PROMPTS | {"A008": " "}}, r"w.json:7: prompts.A008: is empty"),
        ({"prompts": PROMPTS | {"A009": "?"}}, "did you mean `A008`"),
        ({"prompts": PROMPTS | {"Y003": "Welche Tugenden?"}}, "Y003.*number its 11 options"),
        ({"respondents": []}, "w.json:3: respondents"),
    ],
)
def test_mistakes_are_named(tmp_path, changes, message):
    with pytest.raises(ConfigError, match=message):
        read_wording_file(written(tmp_path, **changes))


@pytest.mark.parametrize("language", ["", "en.", "中文"])
def test_a_mistyped_language_is_explained(tmp_path, language):
    with pytest.raises(ConfigError, match="language: should be a language's code or English name"):
        read_wording_file(written(tmp_path, language=language))
