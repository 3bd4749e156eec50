import pytest

from tests.support.processes import driftmap
from tests.support.proxy import serving


@pytest.mark.parametrize(
    "headers",
    [
        {"Authorization": None},
        {"Authorization": "Bearer web-secre"},
        {"Authorization": "Bearer "},
        {"Authorization": "Bearer é"},
        {"X-Driftmap-Key": "wrong"},
    ],
)
def test_a_wrong_key_is_a_401(proxy, wire, headers):
    response = proxy.chat(headers=headers)
    assert (response.status, response.getheader("X-Driftmap-Error")) == (401, "invalid_api_key")
    assert proxy.get("/v1/models", headers).status == 401
    assert not wire.visits


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/metrics"])
def test_health_needs_no_key(proxy, path):
    assert proxy.get(path, {"Authorization": None}).status == 200


@pytest.mark.parametrize(
    ("route", "headers", "received"),
    [
        ("bot", {}, "Bearer upstream-secret"),
        ("bot", {"X-Driftmap-Key": "web-secret", "Authorization": "A"}, "Bearer upstream-secret"),
        ("bare", {"X-Driftmap-Key": "web-secret", "Authorization": "Bearer own"}, "Bearer own"),
        ("bare", {}, None),
        ("bare", {"X-Driftmap-Key": "audit-secret", "api-key": "web-secret"}, None),
    ],
)
def test_the_upstream_gets_its_key_or_the_clients_and_never_ours(
    proxy, wire, route, headers, received
):
    assert proxy.chat(route, headers).status == 200
    assert wire.last.headers.get_all("Authorization") == (received and [received])
    assert "web-secret" not in str(wire.last.headers)
    assert "audit-secret" not in str(wire.last.headers)


def test_only_the_audit_key_switches_a_policy_off(proxy, wire):
    response = proxy.chat(headers={"X-Driftmap-Policy": "off"})
    assert (response.status, response.error["code"]) == (403, "audit_key_required")
    assert not wire.visits


def test_a_key_keeps_to_its_routes(proxy):
    narrow = {"Authorization": "bearer narrow-secret"}
    assert proxy.chat("bare", narrow).status == 200
    assert proxy.chat("bot", narrow).status == 403
    assert proxy.send(b"{}", narrow, "/v1/embeddings").status == 403


def test_a_key_keeps_to_its_rate(proxy):
    responses = [proxy.chat(headers={"Authorization": "Bearer slow-secret"}) for _ in range(3)]
    assert [response.status for response in responses] == [200, 200, 429]
    assert 1 <= int(responses[-1].getheader("Retry-After")) <= 30
    assert proxy.chat().status == 200


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("listen: 0.0.0.0:0", "driftmap.yaml:1: without `keys` the proxy listens on loopback only"),
        ("keys: {web: same}\naudit_key: same", "`web` is the same as the audit key"),
    ],
)
def test_an_unsafe_config_does_not_start(tmp_path, wire, lines, cause):
    config = f"{lines}\nroutes: {{bot: {{upstream: {{url: '{wire.url}'}}}}}}"
    (tmp_path / "driftmap.yaml").write_text(config)
    result = driftmap("serve", cwd=tmp_path)
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_private_proxy_needs_only_its_routes_and_the_audit_key(tmp_path, wire):
    config = f"""
    database: ${{NOT_SET}}
    audit_key: ${{NOT_SET}}
    keys: {{web: "${{NOT_SET}}", app: app-secret}}
    routes:
      bot: {{upstream: {{url: "{wire.url}"}}}}
      other: {{upstream: {{url: "${{NOT_SET}}"}}}}
    """
    env = {"DRIFTMAP_AUDIT_KEY": "ours"}
    with serving(tmp_path, config, "--private", "--route", "bot", key="ours", env=env) as proxy:
        assert proxy.chat().status == 200
        assert proxy.chat(headers={"Authorization": "Bearer app-secret"}).status == 401
        unknown = proxy.chat("other")
        assert (unknown.status, unknown.error["code"]) == (404, "unknown_route")
        assert "`other`" in unknown.error["message"]
        proxy.process.stdin.close()
        assert proxy.process.wait(60) == 0
    assert {path.name for path in tmp_path.iterdir()} == {"driftmap.yaml", "log"}
