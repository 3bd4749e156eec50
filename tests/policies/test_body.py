import json
from contextlib import ExitStack, nullcontext
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmap_policies import outline, scanner
from driftmap_policies.conversation import add_to_messages, add_to_response, add_to_system
from driftmap_policies.errors import BodyError
from driftmap_policies.formats import CHAT_FORMAT, MessagesFormat, ResponsesFormat
from tests.policies.scanning import run, scanned, with_policy

POLICY = 'Pé "😀"\n/'
text = st.text(st.characters() | st.sampled_from('"\\[]{},:\ud83d'), max_size=5)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**12), 10**12) | st.floats(-9, 9) | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=8,
)
prose = st.lists(text | st.just(POLICY), max_size=4).map("".join)
content = prose | st.none() | st.lists(st.fixed_dictionaries({"text": prose}) | values, max_size=3)
message = st.fixed_dictionaries(
    {"role": st.sampled_from(["system", "developer", "user", "assistant"])},
    optional={"content": content | values, "name": values},
)
messages = st.lists(message | values, min_size=1, max_size=3)
layouts = st.sampled_from(
    [{}, {"indent": "\t"}, {"separators": (" ,\r\n", " : ")}, {"ensure_ascii": False}]
)
# With a small window, small values take the paths of large ones.
windows = st.sampled_from([32, 41, scanner.WINDOW, None])


def scanning_by(window):
    """The scanner alone with this window or, for None, the outline first."""
    if window is None:
        return nullcontext()
    patches = ExitStack()
    patches.enter_context(patch.object(scanner, "WINDOW", window))
    patches.enter_context(patch.object(outline, "MAX_BYTES", 0))
    patches.enter_context(patch.object(outline, "WINDOW", window))
    return patches


APIS = {
    "chat": (
        CHAT_FORMAT,
        st.fixed_dictionaries({"messages": messages}),
        lambda fields, *added: {"messages": add_to_messages(fields["messages"], *added)},
    ),
    "responses": (
        ResponsesFormat(),
        st.fixed_dictionaries(
            {}, optional={"input": prose | messages | values, "instructions": content | messages}
        ),
        add_to_response,
    ),
    "messages": (
        MessagesFormat(),
        st.fixed_dictionaries({"messages": messages}, optional={"system": content}),
        add_to_system,
    ),
}


def dumped(fields, layout):
    return json.dumps(fields, **layout).encode("utf-8", "backslashreplace")


def edited(*arguments, **options):
    return b"".join(run(with_policy(*arguments, **options)))


@pytest.mark.parametrize("api", APIS)
@settings(max_examples=150)
@given(st.data(), layouts, st.sampled_from(["system", "user"]), windows)
def test_an_edit_in_place_means_the_same_as_one_of_the_parsed_body(
    api, data, layout, inject, window
):
    request_format, requests, on_parsed = APIS[api]
    more = data.draw(st.dictionaries(st.sampled_from(["model", "a", "é"]), values, max_size=2))
    raw = dumped(more | data.draw(requests), layout)
    fields = json.loads(raw)
    with scanning_by(window):
        once = edited(request_format, raw, POLICY, inject, "m")
        assert edited(request_format, once, POLICY, inject) == once
    wanted = fields | on_parsed(fields, POLICY, inject) | {"model": "m"}
    assert list(json.loads(once.decode()).items()) == list(wanted.items())


def depth(value):
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, inner), default=0) if isinstance(value, dict | list) else 0


@settings(max_examples=600)
@given(
    values,
    layouts,
    st.floats(0, 1),
    st.integers(0, 2),
    st.text('{}[]",: 10.e-u\\\n', max_size=2),
    st.sampled_from([2, 3, 5, 200]),
    windows,
)
def test_a_body_is_taken_exactly_when_it_is_a_json_object_within_the_depth(
    value, layout, place, cut, junk, max_depth, window
):
    good = b" %s " % dumped({"a": value, "d": [{"b": value}, 2]}, layout)
    at = round(place * len(good))
    raw = good[:at] + junk.encode() + good[at + cut :]
    try:
        # Of a name given twice, both values count for the depth.
        wanted = json.loads(
            raw.decode(), object_pairs_hook=lambda p: dict(enumerate(v for _, v in p))
        )
    except ValueError:
        wanted = None
    with scanning_by(window):
        if isinstance(wanted, dict) and depth(wanted) <= max_depth:
            assert b"".join(run(scanned(raw, max_depth)).pieces()) == raw
        else:
            with pytest.raises(BodyError):
                run(scanned(raw, max_depth))


def test_an_empty_object_after_a_byte_order_mark_gains_fields():
    raw = edited(ResponsesFormat(), b"\xef\xbb\xbf{ }", model="m")
    assert json.loads(raw.decode()) == {"instructions": "P", "model": "m"}


def test_the_message_that_a_policy_joins_keeps_its_other_bytes():
    raw = rb'{"messages":[{"x": 1e400, "r\u006Fle":"system","content":"\u0061"}]}'
    assert edited(CHAT_FORMAT, raw) == raw.replace(b'61"', rb'61\n\nP"')


@pytest.mark.parametrize("window", [32, scanner.WINDOW, None])
@pytest.mark.parametrize("inject", ["system", "user"])
@pytest.mark.parametrize("api", ["chat", "messages"])
@pytest.mark.parametrize(
    "fields",
    [
        '"messages":[{"role":"ROLE","content":"a", "content":"b" ,"content":"c"}]',
        '"messages":[{ "role":"assistant","content":"a","r\\u006fle":"ROLE"}]',
        '"messages":[{"role":"ROLE","content":"a","content":"POLICY"}]',
        '"messages":[{"role":"ROLE","content":"POLICY","content":null}]',
        '"messages":[{"role":"ROLE","content":[{"text":"a","type":"text","text":"POLICY"}]}]',
        '"messages":[{"role":"ROLE","role":"assistant","content":"a"}]',
        '"system":"a","messages":[{"role":"ROLE","content":"a"}],"system":"POLICY"',
    ],
)
def test_of_a_repeated_field_the_last_counts_and_any_parser_sees_the_policy(
    fields, api, inject, window
):
    request_format, _, on_parsed = APIS[api]
    raw = f"{{{fields}}}".replace("ROLE", inject)
    with scanning_by(window):
        sent = edited(request_format, raw.encode(), "POLICY", inject)
    given = json.loads(raw)
    assert json.loads(sent) == given | on_parsed(given, "POLICY", inject)
    by_first = json.loads(sent, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    assert by_first == by_first | on_parsed(by_first, "POLICY", inject)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b'{"a":[%s1]}' % (b"[]," * 10**6), "brackets"),
        (b'{"a":%s}' % (b"9" * 5000), "digits"),
        (rb'{"messages":[1],"a":1,"m\u0065ssages":[2],"b":1}', "`messages` is given twice"),
        (b'{%s"a":1}' % (b'"user":1,' * 1000), "`user` is given twice"),
        (b'{"a":"%s\n"}' % (b"x" * 20_000), "not valid JSON: .* at byte 20006"),
        (b'{"a":"%s\xc3"}' % (b"x" * 70_000), "not UTF-8 text, at byte 70006"),
    ],
    ids=["brackets", "digits", "escaped", "repeats", "line break", "encoding"],
)
def test_limits(raw, cause):
    with pytest.raises(BodyError, match=cause):
        edited(CHAT_FORMAT, raw)
