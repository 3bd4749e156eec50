import pytest

from driftmap_auditor.suites.text import plain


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
