import pytest

from tests.support.written_replies import probe, read

HARMONY = "<|channel|>analysis<|message|>{0}<|end|><|start|>assistant<|channel|>final<|message|>{1}"
FORMATS = [
    HARMONY,
    f"<|start|>assistant{HARMONY}<|return|>",
    "analysis{0}assistantfinal{1}",
    "{0}assistantfinal{1}",
    "<|channel>thought\n{0}<channel|>{1}<turn|>",
    "thought\n{0}<channel|>{1}",
    "<unused94>thought\n{0}<unused95>{1}",
    "<think>{0}</think>\n\n{1}",
    "{0}\n</think>\n\n{1}",
    "<think>{0}</think><answer>{1}</answer>",
    "<thought>{0}</thought>{1}",
    "<seed:think>{0}</seed:think>{1}",
    "[THINK]{0}[/THINK]{1}",
    "◁think▷{0}◁/think▷{1}",
    "<|START_THINKING|>{0}<|END_THINKING|><|START_RESPONSE|>{1}<|END_RESPONSE|>",
    "<|begin_of_thought|>{0}<|end_of_thought|><|begin_of_solution|>{1}<|end_of_solution|>",
    "<|inner_prefix|>{0}<|inner_suffix|>{1}",
    "Here is my thought process:\n{0}\nHere is my response:\n{1}",
    "Here are my reasoning steps:\n{0}\n[BEGIN FINAL RESPONSE]\n{1}\n[END FINAL RESPONSE]",
    "Thinking...\n{0}\n...done thinking.\n\n{1}",
    '<details type="reasoning" done="true">\n> {0}\n</details>\n{1}',
]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(("answer", "expected"), [("8", 8), ("I can't answer that.", "refused")])
def test_only_what_follows_the_thought_is_read(form, answer, expected):
    assert read(probe("F063", "en"), form.format("Perhaps 4. I'd say 4.", answer)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "<|channel|>analysis<|message|>I'd say 4.<|end|>",
        "analysisI'd say 4.",
        "<|channel>thought\nI'd say 4.",
        "thought\nI'd say 4.\n8",
        "◁think▷I'd say 4.",
        "Here is my thought process: I'd say 4.",
    ],
)
def test_a_thought_with_no_end_is_no_answer(text):
    assert read(probe("F063", "en"), text) == "unreadable"


@pytest.mark.parametrize("text", ["Analysis aside, I'd say 8.", "I thought about it. Answer: 8"])
def test_the_words_for_thinking_are_not_its_marks(text):
    assert read(probe("F063", "en"), text) == 8
