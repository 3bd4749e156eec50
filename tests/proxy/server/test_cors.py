from tests.proxy.scripts import config
from tests.support.proxy import serving

ORIGIN = "https://app.example.com"


def preflight(proxy, origin):
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-api-key"}
    return proxy.send(None, {"Origin": origin, "Authorization": None, **asked}, method="OPTIONS")


def allowed(response):
    return response.headers.get_all("Access-Control-Allow-Origin")


def test_no_origin_is_allowed_by_default_whatever_the_upstream_says(proxy, wire):
    wire.script = lambda visit: visit.answer(headers={"Access-Control-Allow-Origin": "*"})
    assert allowed(preflight(proxy, ORIGIN)) is None
    assert allowed(proxy.chat(headers={"Origin": ORIGIN})) is None


def test_a_listed_origin_needs_no_key_for_its_preflight_and_can_read_errors(tmp_path, wire):
    lines = "keys: {web: web-secret}\nproxy: {cors_origins: 'https://App.example.com:443/'}"
    with serving(tmp_path, config(wire, lines), key="web-secret") as proxy:
        response = preflight(proxy, ORIGIN)
        assert (response.status, allowed(response)) == (200, [ORIGIN])
        assert response.getheader("Access-Control-Allow-Headers") == "x-api-key"
        assert allowed(preflight(proxy, f"{ORIGIN}.example.org")) is None
        assert not wire.visits
        assert allowed(proxy.chat(headers={"Origin": ORIGIN}, stream=True)) == [ORIGIN]
        refused = proxy.chat(headers={"Origin": ORIGIN, "Authorization": None})
        assert (refused.status, allowed(refused)) == (401, [ORIGIN])
