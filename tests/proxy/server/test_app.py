"""The limits on open and idle requests."""

import http.client
from contextlib import ExitStack, closing

import pytest

from tests.proxy.scripts import config, hold_streams
from tests.support.processes import wait_for
from tests.support.proxy import serving
from tests.support.wire import DONE, event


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
