"""Load, outages, reloading and stopping."""

import http.client
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest

from tests.support.processes import listening, wait_for
from tests.support.proxy import refusing_port, serving
from tests.support.wire import COMPLETION, DONE, event


def config(wire, lines="", route=""):
    return f"{lines}\nroutes:\n  bot:\n    upstream: {{url: '{wire.url}'}}\n    {route}\n"


def hold_streams(wire):
    """Streams stop after one event, until the returned event is set."""
    release = threading.Event()

    def script(visit):
        if not visit.json.get("stream"):
            return visit.answer()
        visit.begin()
        visit.write(event("Hel"))
        release.wait(120)
        visit.write(DONE)
        return visit.end()

    wire.script = script
    return release


def test_open_streams_hold_up_nothing_until_the_limit(tmp_path, wire):
    release = hold_streams(wire)
    limit = 300  # past any HTTP client's default pool; the benchmark holds thousands
    with (
        serving(tmp_path, config(wire, f"proxy: {{max_in_flight: {limit}}}")) as proxy,
        ExitStack() as stack,
    ):

        def open_stream():
            return stack.enter_context(closing(proxy.begin_chat(stream=True))).getresponse()

        streams = [open_stream() for _ in range(limit - 1)]
        assert proxy.chat().status == 200
        streams.append(open_stream())
        refused = proxy.chat()
        assert (refused.status, refused.getheader("Retry-After")) == (503, "1")
        assert proxy.get("/readyz").status == 200
        assert proxy.metric("requests_in_flight") == limit
        release.set()
        assert {stream.read() for stream in streams} == {event("Hel") + DONE}
        assert proxy.chat().status == 200
        assert proxy.metric("requests_in_flight") == 0


def test_silence_ends_a_request(tmp_path, wire):
    with serving(tmp_path, config(wire, "proxy: {idle_timeout: 1}")) as proxy:
        wire.script = lambda visit: visit.json.get("stream") and visit.begin()
        plain, stream = proxy.begin_chat(), proxy.begin_chat(stream=True)
        unsent = proxy.begin(None, {"Content-Length": "10"})
        with closing(plain), closing(stream), closing(unsent):
            response = plain.getresponse()
            assert response.status == 504
            assert response.getheader("X-Driftmap-Error") == "upstream_timeout"
            assert unsent.getresponse().status == 408
            with pytest.raises(http.client.IncompleteRead):
                stream.getresponse().read()
        wait_for(lambda: all(visit.connection.fileno() == -1 for visit in wire.visits))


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


def test_changed_files_take_effect_and_broken_ones_do_not(tmp_path, wire):
    policy, file = tmp_path / "house.yaml", tmp_path / "driftmap.yaml"
    policy.write_text("prompt: One.")
    release = hold_streams(wire)

    def added():
        assert proxy.chat().status == 200
        return wire.last.json["messages"][0]["content"]

    with (
        serving(tmp_path, config(wire, route="policy: house.yaml")) as proxy,
        closing(proxy.begin_chat(stream=True)) as connection,
    ):
        stream = connection.getresponse()
        policy.write_text("prompt: Two.")
        wait_for(lambda: added() == "Two.")

        policy.write_text("description: x\npromt: Three.")
        wait_for(lambda: proxy.metric("config_ok") == 0)
        assert added() == "Two."
        assert "house.yaml:2: unknown key `promt`" in proxy.log()[-1]["message"]

        file.write_text(config(wire, route="policy: new.yaml"))
        wait_for(lambda: proxy.metric("config_reloads_total", result="failed") >= 2)
        (tmp_path / "new.yaml").write_text("prompt: Four.")
        wait_for(lambda: added() == "Four.")
        assert proxy.metric("config_ok") == 1

        file.write_text(config(wire, "keys: {web: new-key}"))
        wait_for(lambda: proxy.chat().status == 401)
        release.set()
        assert stream.read() == event("Hel") + DONE


def test_sigterm_lets_streams_finish_and_flushes_the_log(tmp_path, wire):
    release = hold_streams(wire)
    with (
        serving(tmp_path, config(wire)) as proxy,
        closing(proxy.begin_chat(stream=True)) as connection,
    ):
        stream = connection.getresponse()
        proxy.process.terminate()
        wait_for(lambda: not listening(proxy.port))
        release.set()
        assert stream.read() == event("Hel") + DONE
        assert proxy.process.wait(60) == 0
        assert [row["status"] for row in proxy.rows()] == [200]
        assert proxy.log() == []


def test_a_stop_cuts_off_what_outlasts_its_timeout(tmp_path, wire):
    wire.script = lambda visit: visit.json.get("stream") and visit.begin()
    with (
        serving(tmp_path, config(wire, "proxy: {stop_timeout: 0.3}")) as proxy,
        closing(proxy.begin_chat(stream=True)) as streamed,
        closing(proxy.begin_chat()) as plain,
    ):
        stream = streamed.getresponse()
        wait_for(lambda: len(wire.visits) == 2)
        proxy.process.send_signal(signal.SIGINT)
        assert plain.getresponse().status == 503
        with pytest.raises(http.client.IncompleteRead):
            stream.read()
        assert proxy.process.wait(60) == 0
        assert [row["status"] for row in proxy.rows()] == [503, 503]


def test_workers_share_their_metrics_and_each_keys_rate(tmp_path, wire):
    keys = "keys: {web: web-secret, slow: {key: slow-secret, rpm: 1}}"
    slow = {"Authorization": "Bearer slow-secret"}
    with serving(tmp_path, config(wire, keys), "--workers", "2", key="web-secret") as proxy:
        first, second = psutil.Process(proxy.process.pid).children()
        statuses = []
        for paused in (first, second):  # so that each worker is sure to serve
            paused.suspend()
            statuses += [proxy.chat().status, proxy.chat(headers=slow).status]
            paused.resume()
        assert statuses == [200, 200, 200, 429]
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda _: proxy.chat().status, range(40))) == {200}
        wait_for(lambda: proxy.metric("requests_total", status="200") == 43)
        wait_for(lambda: len(proxy.rows()) == 43)

        first.kill()
        second.suspend()
        assert proxy.chat().status == 200
        assert proxy.metric("requests_total", status="200") == 44
        second.resume()
        workers = psutil.Process(proxy.process.pid).children()
        proxy.process.terminate()
        assert proxy.process.wait(60) == 0
        assert not any(worker.is_running() for worker in workers)
        assert len(proxy.rows()) == 44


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


def test_serving_loads_no_heavy_library():
    code = "import sys, driftmap_proxy.server.observers.traffic; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "driftmap_proxy.server.process" in loaded
    assert not {"litellm", "numpy", "scipy", "streamlit", "opentelemetry.sdk"} & set(loaded)


def test_an_embedded_model_that_cannot_load_fails_only_its_own_route(tmp_path, wire):
    pytest.importorskip("mistralrs", reason="the `local` extra is not installed")
    (tmp_path / "empty").mkdir()
    text = config(wire) + "  sample: {upstream: {local: ./empty}}"
    with serving(tmp_path, text, env={"HF_HUB_OFFLINE": "1"}) as proxy:
        assert proxy.chat().status == 200
        response = proxy.chat("sample")
        assert (response.status, response.error["code"]) == (502, "upstream_unreachable")
        assert "did not load" in response.error["message"]
        assert proxy.get("/readyz").status == 200
