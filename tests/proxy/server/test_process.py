"""Starting and stopping."""

import http.client
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from tests.proxy.scripts import config, hold_streams
from tests.support.processes import listening, wait_for
from tests.support.proxy import serving
from tests.support.wire import DONE, event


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


def test_a_second_interrupt_ends_the_wait_for_open_streams(tmp_path, wire):
    wire.script = lambda visit: visit.begin()
    with (
        serving(tmp_path, config(wire, "proxy: {stop_timeout: 3600}")) as proxy,
        closing(proxy.begin_chat(stream=True)) as connection,
    ):
        connection.getresponse()
        proxy.process.send_signal(signal.SIGINT)
        wait_for(lambda: not listening(proxy.port))
        proxy.process.send_signal(signal.SIGINT)
        assert proxy.process.wait(60) == 0


def test_serving_loads_no_heavy_library():
    code = "import sys, driftmap_proxy.server.observers.traffic; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "driftmap_proxy.server.process" in loaded
    assert not {"litellm", "numpy", "scipy", "streamlit", "opentelemetry.sdk"} & set(loaded)
