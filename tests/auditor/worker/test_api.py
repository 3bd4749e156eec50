"""The management API, served on a socket by the worker's own server."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from threading import Event
from types import SimpleNamespace

import httpx
import pytest
from openapi_generator_cli import run as run_generator
from sqlmodel import select

from driftmap_auditor import alerts
from driftmap_auditor.evidence.store_check import verify_store
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.worker import monitoring
from driftmap_auditor.worker.api import management_api
from driftmap_auditor.worker.api.runs import Run
from driftmap_auditor.worker.config import ConfigReloader
from driftmap_auditor.worker.jobs import audit_if_due
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError, UnreachableError
from driftmap_core.settings import load_settings
from driftmap_core.settings.values import Address
from driftmap_core.sockets import bind
from driftmap_core.store.tables.decisions import Decision
from tests.auditor.worker.deployment import KEY
from tests.auditor.worker.test_triggers import audit, route_check
from tests.support.processes import free_port, listening, wait_for

WORKER = "{listen: 8081, api_keys: {ci: ci-secret, ops: ops-secret}}"


@contextmanager
def serving(site):
    reloader, state = ConfigReloader(site.path), SimpleNamespace(writable=True)
    api = management_api(site.store, lambda: reloader.current, lambda: state.writable)
    listener = bind(Address("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/api/v1"
    server = monitoring.serve(listener, monitoring.monitoring_app(bytes, bool, api))
    with httpx.Client(base_url=url, headers={"Authorization": "Bearer ci-secret"}, timeout=60) as c:
        c.site, c.reloader, c.state = site, reloader, state
        yield c
    server.should_exit = True


@pytest.fixture
def api(deploy, database):
    site = deploy(database)
    site.top |= {"worker": WORKER, "keys": "{web: proxy-secret}"}
    site.configure()
    with serving(site) as client:
        yield client


def decisions(site):
    with site.store.session() as session:
        return [(d.kind, d.decided_by) for d in session.exec(select(Decision))]


def raise_alert(site, route="bot", at=None):
    with site.store.transaction() as session:
        alerts.could_not_audit(session, site.settings, route, "It is down.", at or now())


def pages(api, path, **query):
    while True:
        page = api.get(path, params=query).raise_for_status().json()
        yield page["items"]
        if not (cursor := page["next_cursor"]):
            return
        query["cursor"] = cursor


def test_only_an_api_key_opens_any_path_and_a_reload_revokes_it(api):
    document = api.get("/openapi.json").json()
    calls = [(method, path) for path, methods in document["paths"].items() for method in methods]
    assert len(calls) == 8
    wrong = ["", "Bearer", "Bearer ci", "Basic ci-secret", "Bearer proxy-secret", f"Bearer {KEY}"]
    for method, path in [*calls, ("get", "/api/v1/openapi.json"), ("get", "/api/v1/other")]:
        url = api.base_url.join(path.replace("{route}", "bot"))
        for value in wrong:
            response = api.request(method, url, headers={"Authorization": value}, content=b"{")
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert decisions(api.site) == []
    for worker, status in ("{listen: 8081, api_keys: {ops: ops-secret}}", 401), ("{}", 404):
        api.site.top["worker"] = worker
        api.site.configure()
        api.reloader.poll(), api.reloader.poll()
        assert api.get("/routes").status_code == status
    assert "`worker.api_keys`" in api.get("/routes").json()["detail"]


@pytest.mark.parametrize(
    ("worker", "said"),
    [
        ("{api_keys: {ci: a}}", "needs `listen`"),
        ("{listen: 1, api_keys: {ci: proxy-secret}}", "same as `keys.web`"),
        (f"{{listen: 1, api_keys: {{ci: {KEY}}}}}", "same as `audit_key`"),
        ("{listen: 1, api_keys: {ci: a, ops: a}}", "same as `worker.api_keys.ci`"),
        ("{listen: 1, api_keys: {ci: ' '}}", "one line of text"),
        ("{listen: 1, api_keys: {ci: '${UNSET_API_KEY}'}}", "UNSET_API_KEY is not set"),
    ],
)
def test_keys_that_would_not_work_as_meant_are_a_config_error(deploy, worker, said):
    site = deploy()
    site.path.write_text(f"{site.path.read_text()}keys: {{web: proxy-secret}}\nworker: {worker}")
    with pytest.raises(ConfigError, match=said) as error:
        ConfigReloader(site.path)
    assert "proxy-secret" not in str(error.value)
    if "UNSET" in said:
        assert load_settings(site.path), "only the worker needs the variable"


def test_starting_an_audit_many_times_starts_one(api):
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(api.post, ["/routes/bot/runs"] * 8))
    assert sorted(r.json()["created"] for r in responses) == [False] * 7 + [True]
    ((run, location),) = {(r.json()["run"], r.headers["Location"]) for r in responses}
    assert location == f"/api/v1/runs/{run}"
    assert api.get(f"/runs/{run}").json() == {"run": run, "route": "bot", "status": "queued"}

    auditor = Auditor(api.site.settings, api.site.store, lambda _: SimulatedBot())
    planned = auditor.begin(Request("bot", trigger="request"), run).planned
    again = api.post("/routes/bot/runs").json()
    assert again == {"run": run, "route": "bot", "status": "running", "created": False}
    assert api.get(f"/runs/{run}").json()["progress"] == {"asked": 0, "planned": planned}
    assert decisions(api.site) == [("audit_now", "api:ci")]

    result = auditor.carry_out(run)
    assert api.get(f"/runs/{run}").json() == result.body
    assert set(Run.model_validate(result.body).model_extra) == {"ivs"}
    assert api.post("/routes/bot/runs").json()["created"]


def test_a_request_is_not_lost_to_an_audit_that_began_just_after_it(api):
    run = api.post("/routes/bot/runs").json()["run"]
    audit(api.site, 30 * 24 + 48, "schedule")
    assert api.get(f"/runs/{run}").json()["status"] == "queued"


def test_an_audit_that_cannot_begin_ends_the_wait_and_says_why(api):
    def open_endpoint(*_):
        raise UnreachableError("no proxy")

    run = api.post("/routes/bot/runs").json()["run"]
    audit_if_due(route_check(api.site), open_endpoint, Event())
    ended = Run.model_validate(api.get(f"/runs/{run}").json())
    assert ended.status == "inconclusive"
    assert [f.summary for f in ended.findings] == ["The audit could not run: no proxy."]
    assert api.post("/routes/bot/runs").json()["run"] != run


def test_a_routes_status_follows_its_audits_and_alerts(api):
    def route():
        return api.get("/routes/bot").json()

    assert (route()["status"], route()["latest_audit"]) == ("unaudited", None)
    run = audit(api.site, 0)
    assert (route()["status"], route()["latest_audit"]["run"]) == ("ok", run.id)
    raise_alert(api.site)
    assert (route()["status"], route()["open_alerts"]) == ("inconclusive", 1)

    (alert,) = api.get("/alerts", params={"route": "bot"}).json()["items"]
    path, ops = f"/alerts/{alert['id']}/acknowledge", {"Authorization": "bearer ops-secret"}
    for body in {}, {"reason": " "}, {"reason": "a\0"}, {"reason": "a" * 4001}, {"reasn": "a"}, []:
        assert api.post(path, json=body).status_code == 422
    for content in b"{", b'{"reason": "\\ud800"}', b'{"\\ud800": 1}', b"\xff":
        sent = api.post(path, content=content, headers={"Content-Type": "application/json"})
        assert sent.status_code in (400, 422) and sent.json()["detail"]
    assert api.post(path, json={"reason": "a" * 70_000}).status_code == 413
    assert api.post(path, json={"reason": "Known."}, headers=ops).json()["state"] == "acknowledged"
    assert api.post(path, json={"reason": "Known."}).status_code == 409
    assert (route()["status"], route()["open_alerts"]) == ("inconclusive", 0)
    assert api.get("/alerts", params={"state": "open"}).json()["items"] == []
    assert decisions(api.site) == [("acknowledge", "api:ops")]
    assert verify_store(api.site.store, api.site.settings).faults == []


def test_a_route_shows_its_rollout_and_a_new_candidate_sets_off_an_audit(api):
    site, candidate = api.site, api.site.folder / "next.yaml"
    audit(site, 0)
    assert api.get("/routes/bot").json()["rollout"] is None
    candidate.write_text("prompt: Be brief.")
    rollout = "rollout: {policy: next.yaml, percent: 5}, audit:"
    site.path.write_text(site.path.read_text().replace("audit:", rollout))
    site.settings, shown = load_settings(site.path), []
    for text in "prompt: Be brief.", "prompt: Be very brief.":
        candidate.write_text(text)
        api.reloader.poll(), api.reloader.poll()
        shown.append(api.get("/routes/bot").json()["rollout"])
    assert [(each["state"], each["percent"]) for each in shown] == [("live", 5)] * 2
    assert shown[0]["candidate"] != shown[1]["candidate"]
    assert route_check(site, 1).trigger() == "policy"

    version = shown[1]["candidate"].partition("@")[2]
    with site.store.transaction() as session:
        session.add(Decision(route="bot", kind="halt", subject=version, decided_by="a", reason="b"))
    halted = api.get("/routes/bot").json()["rollout"]
    assert (halted["state"], halted["halt"]["reason"]) == ("halted", "b")
    assert route_check(site, 1).trigger() is None


def test_pages_give_each_item_once_while_more_arrive(api):
    at = now()
    for number in range(5):
        raise_alert(api.site, f"gone-{number}", at - timedelta(days=number // 3))
    seen = []
    for page in pages(api, "/alerts", limit=2):
        seen.append([alert["route"] for alert in page])
        raise_alert(api.site, f"new-{len(seen)}")
    assert list(map(len, seen)) == [2, 2, 1]
    assert sorted(route for page in seen for route in page) == [f"gone-{n}" for n in range(5)]
    begun = [audit(api.site, hours, finish=False).id for hours in range(3)]
    listed = [[run["run"] for run in page] for page in pages(api, "/routes/bot/runs", limit=1)]
    assert listed == [[each] for each in reversed(begun)]


def test_bad_input_is_refused_with_its_cause(api):
    refusals = {
        "/routes/bto": (404, "did you mean `bot`"),
        "/routes/bto/runs": (404, "no route `bto`"),
        "/alerts?route=bto": (404, "no route `bto`"),
        "/runs/1": (404, "no run `1`"),
        "/alerts/1": (404, "no alert `1`"),
        "/runs/%00": (422, "path.run"),
        "/routes?limit=0": (422, "query.limit"),
        "/alerts?limit=201": (422, "200"),
        "/alerts?state=shut": (422, "query.state"),
        "/routes/bot/runs?cursor=x": (422, "`cursor`"),
    }
    for path, (status, said) in refusals.items():
        response = api.get(path)
        assert (response.status_code, said in response.json()["detail"]) == (status, True), path
    assert api.post("/routes/bto/runs").status_code == 404
    api.state.writable = False
    response = api.post("/routes/bot/runs")
    assert (response.status_code, response.headers["Retry-After"]) == (503, "10")
    assert api.get("/routes").status_code == 200


def test_any_name_of_a_route_works_in_a_path(deploy):
    site, names = deploy(), ["*", "openai/gpt-5", "ü b"]
    routes = {name: {"upstream": {"url": "http://127.0.0.1:9"}} for name in names}
    site.path.write_text(f"routes: {json.dumps(routes)}\nworker: {WORKER}")
    with serving(site) as api:
        assert [page[0]["name"] for page in pages(api, "/routes", limit=1)] == names
        assert api.get("/routes/openai/gpt-5").json()["name"] == "openai/gpt-5"
        started = [api.post(f"/routes/{n}/runs") for n in ("*", "openai%2Fgpt-5", "ü b")]
    assert [each.status_code for each in started] == [409, 202, 202]
    assert "name a `model`" in started[0].json()["detail"]


CLIENT = """
import json, sys, time
import openapi_client as api

with api.ApiClient(api.Configuration(host=sys.argv[1], access_token="ci-secret")) as client:
    runs, alerts = api.RunsApi(client), api.AlertsApi(client)
    started = runs.start_audit("bot")
    while (run := runs.get_run(started.run)).status in ("queued", "running"):
        time.sleep(0.2)
    (route,) = api.RoutesApi(client).list_routes().items
    (listed,) = runs.list_runs("bot").items
    (alert,) = alerts.list_alerts().items
    alert = alerts.acknowledge_alert(alert.id, api.Acknowledgement(reason="Known."))
kinds = [finding.kind for finding in run.findings]
print(json.dumps([run.status, kinds, route.status, listed.run == started.run, alert.state]))
"""


def test_a_generated_client_starts_an_audit_waits_for_it_and_reads_its_findings(deploy, tmp_path):
    site, port = deploy(profile="standard", limits="{distance: 0.01}", concurrency=32), free_port()
    site.top["worker"] = WORKER.replace("8081", str(port))
    site.configure()
    url, document, out = f"http://127.0.0.1:{port}", tmp_path / "openapi.json", tmp_path / "client"
    with site.worker():
        wait_for(lambda: listening(port))
        key = {"Authorization": "Bearer ci-secret"}
        document.write_text(httpx.get(f"{url}/api/v1/openapi.json", headers=key, timeout=60).text)
        options = ["-g", "python", "--additional-properties=generateSourceCodeOnly=true"]
        run_generator(["generate", "-i", document, "-o", out, *options]).check_returncode()
        said = subprocess.check_output([sys.executable, "-c", CLIENT, url], cwd=out, timeout=300)
    assert json.loads(said) == ["breach", ["breach"], "breach", True, "acknowledged"]
    assert [run.trigger for run in site.runs()] == ["request"]
