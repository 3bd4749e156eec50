"""`serve --workers`."""

from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.proxy.scripts import config
from tests.support.processes import listening, wait_for
from tests.support.proxy import serving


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


def test_workers_stop_when_their_supervisor_is_killed(tmp_path, wire):
    with serving(tmp_path, config(wire), "--workers", "2") as proxy:
        assert listening(proxy.port)
        proxy.process.kill()
        wait_for(lambda: not listening(proxy.port))
