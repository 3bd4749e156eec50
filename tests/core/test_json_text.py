import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_core.json_text import loads

TEXTS = st.text(st.characters(exclude_categories=()))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
)


@given(VALUES, st.booleans())
def test_any_value_is_read_as_the_standard_library_reads_it(value, ensure_ascii):
    text = json.dumps(value, ensure_ascii=ensure_ascii)
    assert repr(loads(text)) == repr(json.loads(text))


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf[1]",
        "[1]".encode("utf-16"),
        b'["\\ud83d"]',
        b'{"a":1,"b":2,"a":3}',
        b"[-0,-0.0,1e400,1E2,123456789012345678901234567890,0.1000000000000000055511]",
        b"[" * 300 + b"]" * 300,
    ],
)
def test_so_is_unusual_json(text):
    assert repr(loads(text)) == repr(json.loads(text))


@pytest.mark.parametrize("text", ["", "[1,]", "{} x", '"\n"', b'"\xff"'])
def test_what_is_not_json_is_an_error(text):
    with pytest.raises(ValueError):
        loads(text)
