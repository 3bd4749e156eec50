import logging

import pytest

pytest.importorskip("huggingface_hub", reason="the `local` extra is not installed")

from driftmap_proxy.embedded.download import ProgressLines


def test_the_hubs_bars_become_one_line_for_each_step(caplog, capsys, monkeypatch):
    caplog.set_level(logging.INFO, "driftmap_proxy")
    monkeypatch.setattr(ProgressLines, "steps", 0)
    options = {"total": 600 * 10**6, "mininterval": 0, "miniters": 1, "disable": None}
    with ProgressLines(unit="B", **options) as received, ProgressLines(unit="B", **options) as kept:
        for _ in range(6):
            received.update(10**8)
            kept.update(10**8)
    assert caplog.messages == ["Downloaded 300 of 600 MB.", "Downloaded 500 of 600 MB."]
    assert capsys.readouterr().err == ""
