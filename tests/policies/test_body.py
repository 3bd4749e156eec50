import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmap_policies.body import Body
from driftmap_policies.conversation import add_to_messages
from driftmap_policies.errors import BodyError
from driftmap_policies.formats import CHAT_FORMAT, ResponsesFormat

text = st.text(st.characters() | st.sampled_from('"\\[]{},:\ud83d'), max_size=5)
values = st.recursive(
    st.none() | st.integers() | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=5,
)
message = st.fixed_dictionaries({"role": st.sampled_from(["system", "user"]), "content": values})
layouts = st.sampled_from([{}, {"indent": "\t"}, {"separators": (" ,\r\n", " : ")}])


@given(
    st.lists(message | values, min_size=1, max_size=3),
    st.dictionaries(text | st.just("model"), values, max_size=3),
    layouts,
    st.sampled_from(["system", "user"]),
)
def test_an_edit_in_place_means_the_same_as_one_of_the_parsed_body(messages, more, layout, inject):
    raw = json.dumps(more | {"messages": messages}, **layout).encode()
    body, fields = Body(raw, 200), json.loads(raw)
    edited = json.loads(
        body.edited(CHAT_FORMAT.inject_policy(body.fields, "Pé", inject) | {"model": "m"}).decode()
    )
    wanted = fields | {"messages": add_to_messages(fields["messages"], "Pé", inject), "model": "m"}
    assert list(edited.items()) == list(wanted.items())
    assert body.edited({}) is raw


@settings(max_examples=300)
@given(st.integers(0, 32), st.integers(0, 2), st.text('{}[]",: 1\\\n', max_size=2))
def test_a_body_is_taken_exactly_when_it_is_a_json_object(at, cut, junk):
    good = ' {"a": [1, {"b": "c"}], "d": 2} '
    raw = good[:at] + junk + good[at + cut :]
    try:
        wanted = json.loads(raw)
    except ValueError:
        wanted = None
    if isinstance(wanted, dict):
        assert Body(raw.encode(), 200).fields == wanted
    else:
        with pytest.raises(BodyError):
            Body(raw.encode(), 200)


def test_an_empty_object_after_a_byte_order_mark_gains_fields():
    body = Body(b"\xef\xbb\xbf{ }", 200)
    edited = body.edited(
        ResponsesFormat().inject_policy(body.fields, "P", "system") | {"model": "m"}
    )
    assert json.loads(edited) == {"instructions": "P", "model": "m"}


def test_an_edit_never_writes_infinity():
    body = Body(b'{"messages":[{"role":"system","content":"a","x":1e400}]}', 200)
    with pytest.raises(BodyError, match="too large a number"):
        body.edited(CHAT_FORMAT.inject_policy(body.fields, "P", "system"))


@pytest.mark.parametrize(
    ("raw", "cause"),
    [(b'{"a":[%s1]}' % (b"[]," * 10**6), "brackets"), (b'{"a":%s}' % (b"9" * 5000), "digits")],
    ids=["brackets", "digits"],
)
def test_limits(raw, cause):
    with pytest.raises(BodyError, match=cause):
        Body(raw, 200)
