"""Which side of a rollout a user is on, and how a halt reaches the proxy."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_core.settings.rollout import Rollout
from driftmap_core.store import Store, rollout_traffic
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_policies import load_policy
from driftmap_proxy.server.sides import Halted, Split
from driftmap_proxy.server.users import user_key, usual_user_key
from tests.policies.scanning import scanned
from tests.proxy.scripts import config
from tests.support.processes import wait_for
from tests.support.proxy import serving
from tests.support.wire import COMPLETION

USERS = [f"user-{number}".encode() for number in range(10_000)]
AUDIT = {"X-Driftmap-Key": "audit-secret"}


def split(percent, route="bot", policy="cultural", **more):
    candidate, halted = load_policy(policy), Halted()
    halted.versions = {route: frozenset()}
    return Split(route, Rollout(policy=policy, percent=percent, **more), None, candidate, halted)


async def key_of(fields):
    return await user_key(await scanned(json.dumps(fields).encode()))


def included(split):
    return {user for user in USERS if split.side(user) == "rollout"}


def test_the_share_is_the_percent_and_widening_removes_no_one():
    before = set()
    for percent in (0, 0.5, 5, 20, 50, 99, 100):
        now = included(split(percent))
        assert len(now) / 100 == pytest.approx(percent, abs=1 if 0 < percent < 100 else 0)
        assert now >= before
        before = now


def test_the_route_and_the_key_pick_the_users_and_the_candidate_does_not():
    usual = included(split(10))
    assert included(split(10, policy="resident")) == usual
    for other in (split(10, route="other"), split(10, key="secret")):
        assert len(included(other) & usual) == pytest.approx(100, abs=40)


def test_the_hash_never_changes():
    """Or an upgrade would move users, and replicas of two versions would disagree."""
    assert [n for n in range(60) if split(10).side(USERS[n]) == "rollout"] == [
        25,
        28,
        53,
        55,
        59,
    ]


@pytest.mark.parametrize(
    "fields",
    [
        lambda who: {"user": who, "messages": [{"role": "user", "content": "Hi"}]},
        lambda who: {"safety_identifier": who, "input": "Hi"},
        lambda who: {"metadata": {"user_id": who}, "messages": []},
        lambda who: {"user": None, "input": who},
        lambda who: {"conversation": {"id": who}, "input": "And then?"},
        lambda who: {"input": [{"role": "user", "content": [{"type": "input_text", "text": who}]}]},
        lambda who: {
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": [{"text": who, "cache_control": {}}, 7]},
                {"role": "user", "content": "And then?"},
            ]
        },
    ],
)
async def test_without_the_header_the_body_names_the_user(fields):
    half = split(50)
    for user in USERS[:40]:
        assert half.side(await key_of(fields(user.decode()))) == half.side(user)


@given(
    st.lists(st.sampled_from(["system", "developer", "assistant"]), max_size=2),
    st.text(st.sampled_from('a "\\\n}],é😀'), min_size=1, max_size=8),
    st.sampled_from([1, 1, 500, 3000]),
    st.sampled_from([{}, {"ensure_ascii": False}, {"indent": 1}, {"separators": (",", ":")}]),
    st.sampled_from([{}, {}, {"user": "ann"}, {"user": None}, {"metadata": {"user_id": "bo"}}]),
)
def test_the_quick_way_gives_the_same_key(roles, text, times, layout, named):
    turns = [{"role": role, "content": text} for role in roles]
    turns += [{"role": "user", "content": text * times}, {"role": "user", "content": "Later."}]
    body = asyncio.run(scanned(json.dumps({"messages": turns} | named, **layout).encode()))
    quick = usual_user_key(body)
    assert quick in (None, asyncio.run(user_key(body)))
    assert quick or named or times > 1 or len(roles) > 1 or "assistant" in roles


async def test_all_of_a_long_first_message_counts_however_it_is_sent():
    def chat(content):
        return {"messages": [{"role": "user", "content": content}]}

    text = "é😀 " * 9000
    parts = [{"text": text[:7]}, {"text": text[7:]}]
    unescaped = await scanned(json.dumps(chat(text), ensure_ascii=False).encode())
    assert await key_of(chat(text)) == await key_of(chat(parts)) == await user_key(unescaped)
    assert await key_of(chat(text)) != await key_of(chat(text + "?"))


@pytest.mark.parametrize("odd", [None, 3, [], [None], {"id": 1}, "\ud800", [{"role": "user"}]])
async def test_an_odd_body_gets_a_side(odd):
    for name in ("user", "metadata", "messages", "input", "conversation"):
        assert split(100).side(await key_of({name: odd})) == "rollout"


def rolling_out(wire, percent=100, lines=""):
    rollout = f"rollout: {{policy: new.yaml, percent: {percent}}}"
    return config(wire, f"audit_key: audit-secret\n{lines}", rollout)


def policy(proxy, **headers):
    response = proxy.chat(headers=headers)
    assert response.status == 200
    return response.getheader("X-Driftmap-Policy").partition("@")[0]


def decide(folder, kind):
    subject = load_policy(folder / "new.yaml").version
    store = Store.open(f"sqlite:///{folder}/driftmap.db")
    with closing(store), store.transaction() as session:
        session.add(Decision(route="bot", kind=kind, subject=subject, decided_by="a", reason="b"))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "new.yaml").write_text("prompt: Be new.\ncountry: {from: [header, cdn]}")
    return tmp_path


def test_a_halt_survives_a_restart_and_ends_with_a_resumption_or_a_new_candidate(folder, wire):
    with serving(folder, rolling_out(wire)) as proxy:
        assert policy(proxy) == "new"
        assert wire.last.json["messages"][0]["content"] == "Be new."
        assert policy(proxy, **AUDIT) == "none"
        assert policy(proxy, **AUDIT, **{"X-Driftmap-Policy": "current"}) == "none"
        assert proxy.chat(headers={"X-Driftmap-Policy": "current"}).status == 403
        decide(folder, DecisionKind.HALT)
        wait_for(lambda: policy(proxy) == "none")
        assert policy(proxy, **AUDIT, **{"X-Driftmap-Policy": "rollout"}) == "new"
    with serving(folder, rolling_out(wire)) as proxy:
        assert policy(proxy) == "none"
        decide(folder, DecisionKind.RESUME)
        wait_for(lambda: policy(proxy) == "new")
        decide(folder, DecisionKind.HALT)
        wait_for(lambda: policy(proxy) == "none")
        (folder / "new.yaml").write_text("prompt: Be newer.")
        wait_for(lambda: policy(proxy) == "new")


def test_with_the_database_down_the_last_state_stands(folder, wire):
    (folder / "later").write_text("a file, where the database's folder should be")
    with serving(folder, rolling_out(wire, lines="database: sqlite:///later/driftmap.db")) as proxy:
        assert policy(proxy) == "none"  # it may have been halted before this start
        (folder / "later").unlink()
        (folder / "later").mkdir()
        wait_for(lambda: policy(proxy) == "new")
        with closing(sqlite3.connect(folder / "later/driftmap.db", timeout=60)) as database:
            database.execute("ALTER TABLE decisions RENAME TO gone")
        wait_for(lambda: str(proxy.log()).count("Rollouts keep their last state") == 2)
        assert policy(proxy) == "new"


def test_a_bad_rollout_leaves_the_last_good_config(folder, wire):
    with serving(folder, rolling_out(wire)) as proxy:
        (folder / "new.yaml").write_text("prompt: Be {nwe}.\n")
        wait_for(lambda: "unknown placeholder {nwe}" in str(proxy.log()))
        (folder / "driftmap.yaml").write_text(rolling_out(wire, 150))
        wait_for(lambda: "should be from 0 to 100" in str(proxy.log()))
        assert policy(proxy) == "new"


def test_a_probe_cannot_pick_a_rollout_that_is_not_there(proxy):
    response = proxy.chat(headers=AUDIT | {"X-Driftmap-Policy": "rollout"})
    assert (response.status, "has no `rollout`" in response.error["message"]) == (400, True)


def test_traffic_is_counted_by_side_and_country_and_names_no_user(folder, wire):
    call = {"type": "function", "function": {"name": "issue_refund", "arguments": "{}"}}
    calling = {"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    filtered = {"message": {"content": ""}, "finish_reason": "content_filter"}
    wire.script = lambda visit: visit.answer(
        COMPLETION | {"choices": [filtered if b"Be new." in visit.body else calling]}
    )
    with serving(folder, rolling_out(wire, 50), env={"DRIFTMAP_LOG_LEVEL": "debug"}) as proxy:
        sides = [
            policy(proxy, **{"X-Driftmap-User": f"private-{number}", "CF-IPCountry": "NG"})
            for number in range(30)
        ]
    new, old = sides.count("new"), sides.count("none")
    with (
        closing(Store.open(f"sqlite:///{folder}/driftmap.db")) as store,
        store.session() as session,
    ):
        totals = rollout_traffic.side_totals(
            session, "bot", load_policy(folder / "new.yaml").version
        )
    assert {
        key: (t.counts["chats"], t.counts["filtered"], t.counts["output_squares"], t.tools)
        for key, t in totals.items()
    } == {
        ("current", "NG"): (old, 0, 49 * old, {"issue_refund": old}),
        ("rollout", "NG"): (new, new, 49 * new, {}),
    }
    for path in (*folder.glob("*.db*"), folder / "log"):
        assert path.is_dir() or b"private" not in path.read_bytes()
