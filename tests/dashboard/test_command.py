import http.client
import socket

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from driftmap_core.errors import ConfigError
from driftmap_core.settings.dashboard import Dashboard
from driftmap_dashboard.gate import Gate
from tests.support.audited import write_config
from tests.support.processes import driftmap


def test_a_child_is_quiet_serves_pages_and_stops_with_its_input(serving):
    with serving("--child") as (settings, process):
        connection = http.client.HTTPConnection(*settings.dashboard.listen, timeout=120)
        connection.request("GET", "/drift")
        response = connection.getresponse()
        assert response.status == 200
        assert "default-src 'self'" in response.headers["content-security-policy"]
        connection.close()
        assert process.communicate(timeout=120)[0] == ""
        assert process.returncode == 0


def test_beyond_loopback_it_refuses_to_start_without_a_choice(tmp_path):
    write_config(tmp_path, ["fresh"], dashboard={"listen": "0.0.0.0:8501"})
    done = driftmap("dashboard", cwd=tmp_path)
    assert done.returncode == 2
    assert "driftmap.yaml:1" in done.stderr
    assert "`access: none`" in done.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        write_config(tmp_path, ["fresh"], dashboard={"listen": port})
        done = driftmap("dashboard", cwd=tmp_path)
    assert done.returncode == 2
    assert f"port {port} on 127.0.0.1 is already in use" in done.stderr


@pytest.mark.parametrize("access", ["none", "None", {"header": "X-User"}])
def test_any_choice_of_access_allows_a_wider_address(tmp_path, access):
    settings = write_config(
        tmp_path, ["fresh"], dashboard={"listen": "0.0.0.0:1", "access": access}
    )
    settings.dashboard.require_access_choice()
    assert settings.dashboard.has_sign_in == isinstance(access, dict)


@pytest.mark.parametrize(
    ("dashboard", "message"),
    [
        ({"access": "oidc"}, "should be `access: {oidc"),
        ({"access": {}}, "choose exactly one"),
        ({"access": {"none": True, "header": "X-User"}}, "choose exactly one"),
        ({"access": {"header": {"name": "X-User", "proxies": "ours"}}}, "network"),
        ({"access": "none", "reviewers": ["someone"]}, "`reviewers` needs a sign-in"),
    ],
)
def test_a_wrong_choice_says_what_is_wrong(tmp_path, dashboard, message):
    with pytest.raises(ConfigError) as raised:
        write_config(tmp_path, ["fresh"], dashboard=dashboard)
    assert message in str(raised.value)


PROXIED = {"access": {"header": {"name": "X-User", "proxies": "127.0.0.2"}}}


@pytest.mark.parametrize(
    ("dashboard", "peer", "headers", "status"),
    [
        ({}, "127.0.0.1", [("host", "localhost:8501")], 200),
        ({}, "::1", [("host", "[::1]:8501"), ("origin", "http://[::1]:8501")], 200),
        ({}, "127.0.0.1", [("host", "rebound.invalid:8501")], 403),
        ({"url": "https://ours.invalid"}, "127.0.0.1", [("host", "ours.invalid")], 200),
        ({}, "127.0.0.1", [("host", "localhost:8501"), ("origin", "http://localhost:9")], 403),
        ({"access": "none"}, "127.0.0.2", [("host", "any.invalid")], 200),
        (PROXIED, "127.0.0.2", [("x-user", "a")], 200),
        (PROXIED, "127.0.0.3", [("x-user", "a")], 403),
        (PROXIED, "127.0.0.2", [], 403),
        (PROXIED, "127.0.0.2", [("x-user", " ")], 403),
        (PROXIED, "127.0.0.2", [("x-user", "a"), ("x-user", "b")], 403),
    ],
)
def test_the_gate(dashboard, peer, headers, status):
    gate = Gate(PlainTextResponse("a page"), Dashboard.model_validate(dashboard))
    assert TestClient(gate, client=(peer, 1)).get("/", headers=headers).status_code == status
