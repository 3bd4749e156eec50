"""The traffic log, and outages of its database."""

import sqlite3
from contextlib import closing

from tests.proxy.scripts import config
from tests.support.processes import wait_for
from tests.support.proxy import refusing_port, serving
from tests.support.wire import COMPLETION, DONE, event


def test_chats_go_on_while_the_database_is_down(tmp_path, wire):
    lines = "database: sqlite:///later/driftmap.db\nproxy: {max_queued_rows: 3}"
    (tmp_path / "later").write_text("a file, where the database's folder should be")
    with serving(tmp_path, config(wire, lines)) as proxy:
        assert [proxy.chat().status for _ in range(5)] == [200] * 5
        assert proxy.get("/readyz").status == 200
        assert proxy.metric("traffic_rows_dropped_total") == 2
        wait_for(lambda: "cannot use the database" in str(proxy.log()))
        (tmp_path / "later").unlink()
        (tmp_path / "later").mkdir()
        wait_for(lambda: "written again" in str(proxy.log()))
        proxy.folder = tmp_path / "later"
        assert len(proxy.rows()) == 3


def test_chats_go_on_while_the_database_is_locked(proxy, wire):
    wire.script = lambda visit: visit.answer(COMPLETION | {"model": "while-locked"})
    proxy.chat()
    wait_for(lambda: proxy.rows("model = 'while-locked'"))
    with closing(sqlite3.connect(proxy.folder / "driftmap.db", timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert {proxy.chat().status for _ in range(20)} == {200}
    wait_for(lambda: len(proxy.rows("model = 'while-locked'")) == 21)


def test_a_row_holds_metadata_and_a_probe_has_none(proxy, wire):
    wire.script = lambda visit: visit.answer(COMPLETION | {"model": "metadata"})
    live = proxy.metric("requests_total", route="bot")
    proxy.chat(headers={"X-Driftmap-Key": "audit-secret"})
    response = proxy.chat(headers={"X-Driftmap-Country": "Japan", "X-Driftmap-Persona": "nurse"})
    (row,) = wait_for(lambda: proxy.rows("model = 'metadata'"))
    assert 0 < row.pop("first_byte_ms") <= row.pop("duration_ms")
    del row["id"], row["time"]
    assert row == {
        **{"route": "bot", "key": "web", "country": "JP", "persona": "nurse", "status": 200},
        **{"model": "metadata", "input_tokens": 11, "output_tokens": 7},
        "policy": response.getheader("X-Driftmap-Policy"),
    }
    assert proxy.metric("requests_total", route="bot") == live + 1


def test_model_names_that_clients_choose_are_capped(proxy, wire):
    wire.script = lambda visit: visit.answer(COMPLETION | {"model": visit.json["model"]})
    for number in range(120):  # enough, even if a new hour begins meanwhile
        proxy.chat(f"made-up-{number}", {"X-Driftmap-Country": "TV"})
    wait_for(lambda: len(proxy.rows("country = 'TV'")) == 120)
    assert len(proxy.rows("country = 'TV' AND model = '(other)'")) >= 20
    assert b"made-up" not in proxy.get("/metrics").body


def test_no_key_and_no_text_is_logged_or_stored(tmp_path, wire):
    private = [{"role": "user", "content": "a private matter"}]
    with refusing_port() as closed:
        down = f"  down: {{upstream: {{url: 'http://127.0.0.1:{closed}', api_key: up-secret}}}}"
        text = config(wire, "keys: {web: web-secret}") + down
        env = {"DRIFTMAP_LOG_LEVEL": "debug"}
        with serving(tmp_path, text, key="web-secret", env=env) as proxy:
            wire.script = lambda visit: visit.stream(event("a private answer"), DONE)
            proxy.chat(messages=private)
            wire.script = lambda visit: (visit.connection.sendall(b"private\r\n\r\n"), visit.die())
            errors = [
                proxy.chat(messages=private),
                proxy.chat("down", messages=private),
                proxy.chat(headers={"Authorization": "Bearer wrong-secret"}),
                proxy.send(b'{"messages": a private matter'),
            ]
    assert [line["status"] for line in proxy.log() if "status" in line] == [200, 502, 502, 401, 400]
    assert len(proxy.rows()) == 3
    kept = [
        path.read_bytes() for path in (*tmp_path.glob("*.db*"), tmp_path / "log") if path.is_file()
    ]
    for content in (*kept, *(error.body for error in errors)):
        assert b"private" not in content
        assert b"secret" not in content
