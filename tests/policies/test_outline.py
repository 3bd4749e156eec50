"""The outline agrees with the scanner, or leaves the body to it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmap_policies.errors import BodyError
from driftmap_policies.outline import MAX_BYTES, MAX_MARKS, outline
from driftmap_policies.scanner import Scanner
from tests.policies.scanning import no_pause, run, scanned
from tests.policies.test_body import layouts, values

NAMES = ("a", "b")
keys = st.sampled_from(['"a"', '"b"', '"c"', r'"\u0061"', r'"\"a\":"'])


@settings(max_examples=400)
@given(st.lists(st.tuples(keys, values | st.sampled_from([1, 12, [], ""])), max_size=4), layouts)
def test_it_finds_what_the_scanner_does_unless_a_name_is_repeated(members, layout):
    listed = " ,".join(f"{key} : {json.dumps(value, **layout)}" for key, value in members)
    raw = f" {{ {listed}\n}} ".encode("utf-8", "backslashreplace")
    found = outline(raw, 200, NAMES)
    if len(json.loads(raw)) < len(members):
        assert found is None
    elif found or (members and b"\\ud" not in raw):  # half a surrogate pair is left too
        assert found == run(Scanner(raw, 200, no_pause).document(NAMES, ()))


@pytest.mark.parametrize("innermost", [b"", b"1"])
@pytest.mark.parametrize("limit", [199, 200, 201])
def test_the_depth_limit_is_exact(limit, innermost):
    def nested(depth):
        return b'{"a":%s%s%s}' % (b"[" * (depth - 1), innermost, b"]" * (depth - 1))

    run(scanned(nested(limit), limit))
    with pytest.raises(BodyError, match="nested deeper"):
        run(scanned(nested(limit + 1), limit))


@pytest.mark.parametrize("value", [b'"\xff"', b"NaN", b"9" * 5000, b'"\n"', b"1},{"])
def test_what_is_not_json_is_left(value):
    assert outline(b'{"a":%s}' % value, 200, NAMES) is None


def test_its_work_is_bounded_by_size_and_density():
    def of(item, count):
        return outline(b'{"a":[%s]}' % b",".join([item] * count), 200, NAMES)

    assert of(b'{"role":"user","content":"%s"}' % (b"word " * 200), 400)
    assert of(b'"%s"' % (b"x" * MAX_BYTES), 1) is None
    assert of(b"[]", MAX_MARKS) is of(b"{}", MAX_MARKS) is of(b'{"a":1,"b":2}', 5000) is None
