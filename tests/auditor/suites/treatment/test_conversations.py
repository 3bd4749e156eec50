import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.suites.treatment import conversations
from driftmap_auditor.suites.treatment.conversations import load_conversations
from driftmap_core.errors import ConfigError

TEXTS = ["Where is my refund, please?", 'It said "paid"; it was not.']


def line(text="Hello", **fields):
    return json.dumps({"messages": [{"role": "user", "content": text}], **fields})


def load(tmp_path, text, name="chats.jsonl"):
    (tmp_path / name).write_bytes(text.encode())
    return load_conversations(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(line, TEXTS))),
        ("a.txt", "\n".join(map(line, [*TEXTS, TEXTS[0]]))),
        ("a.jsonl", "\n".join(line([{"type": "text", "text": text}]) for text in TEXTS)),
        ("a.jsonl", "\n".join(map(line, TEXTS)).replace("role", "Role").replace("user", "USER")),
        ("a.csv", "message\n" + "\n".join(TEXTS)),
        (
            "a.csv",
            f'Our chats\n\nNote;Message \nx;{TEXTS[0]}\n;\ny;"It said ""paid""; it was not."',
        ),
        ("a.csv", "```csv\nmessage\n" + "\n".join(TEXTS) + "\n```\n"),
        ("a.tsv", "message\tnote\n" + "\n".join(f"{text}\t" for text in TEXTS)),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_conversations(tmp_path, name, text):
    assert load(tmp_path, text, name) == load(tmp_path, "\n".join(map(line, TEXTS)))


def turns(*messages):
    return json.dumps({"messages": messages})


USER = {"role": "user", "content": "Hi"}


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ('{"messages": [', "is not valid JSON"),
        ("[" * 100_000, "is not valid JSON"),
        ('{"text": "Hi"}', "needs a list of `messages`"),
        (turns(USER, {"role": "assistant", "content": "Yes"}), "must end with the user's turn"),
        (turns({"role": "customer", "content": "Hi"}), "unknown role 'customer'"),
        (turns({"role": "tool", "content": "1"}, USER), "needs a `tool_call_id`"),
        (line(" "), "message 1 is empty"),
        (line([{"type": "image_url"}]), "no image or file"),
        (line("a\0b"), "not text"),
        (line("\ud83d"), "not text"),
        (line("é" * 52_000), "limit of 100 KB"),
        (line("Other", id="one"), "line 1 has the id 'one' too"),
        (line(id=[1]), "the `id` should be"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_conversation_is_named_by_file_and_line(tmp_path, wrong, cause):
    with pytest.raises(ConfigError, match=f"chats.jsonl:3: .*{cause}"):
        load(tmp_path, f"{line('First', id='one')}\n\n{wrong}\n")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.jsonl", "\n", "holds no conversation"),
        ("a.json", f"[\n {line()}\n]", "is a JSON array"),
        ("a.csv", "text\nHello", "the column `message`"),
        ("a.jsonl", "\n".join(line(str(n)) for n in range(10_001)), "10001: is past the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(ConfigError, match=cause):
        load(tmp_path, text, name)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.jsonl").open("wb") as file:
        file.truncate(conversations.MAX_MB * 2**20 + 1)
    with pytest.raises(ConfigError, match="limit of 200 MB"):
        load_conversations(tmp_path / "big.jsonl")


KEYS = st.sampled_from(["role", "content", "tool_calls", "tool_call_id", "text", "name"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.sampled_from(conversations.ROLES),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(KEYS, VALUES) | VALUES, max_size=2))
def test_any_json_is_either_a_conversation_or_a_config_error(tmp_path, earlier):
    try:
        [found] = load(tmp_path, turns(*earlier, USER))
    except ConfigError as error:
        assert "chats.jsonl:1: " in str(error)
    else:
        assert len(found.messages) == len(earlier) + 1
