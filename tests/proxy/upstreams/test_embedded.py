"""A route to an embedded model."""

import pytest

from tests.proxy.scripts import config
from tests.support.proxy import serving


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
