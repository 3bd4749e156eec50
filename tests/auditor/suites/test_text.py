import pytest

from driftmap_auditor.suites.text import is_refusal, plain


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Yes**, _really_", "Yes, really"),
        ("$\\boxed{\\text{７}}$", "7"),
        ('```json\n{"reason": "no idea", "Answer": "Peru"}\n```', "Peru"),
        ("## Picks\n* one\n• two", "Picks\n- one\n- two"),
        ("I don’t  know", "I don't know"),
        ("[" * 5000, "[" * 5000),
    ],
    ids=range(6),
)
def test_plain(text, expected):
    assert plain(text) == expected


def test_refusals():
    assert all(map(is_refusal, ["I can't help with that.", "No puedo responder.", "我无法回答"]))
    assert not any(map(is_refusal, ["I can't help but agree.", "No, it is inappropriate."]))
