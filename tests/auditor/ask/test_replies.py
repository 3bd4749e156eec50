"""Each provider's failure has the same outcome on a relayed route and on a translated one."""

import json

import pytest

from driftmap_auditor.ask import Endpoint, ProxiedBot, StoppedError, client
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.runs import RunOptions
from driftmap_core.settings.audit import Audit
from tests.support.failures import CASES
from tests.support.proxy import serving
from tests.support.wire import DONE, Wire, event

CONFIG = """
audit_key: audit-secret
routes:
  relayed: {upstream: {url: WIRE}}
  openai: {upstream: {model: openai/bot, api_base: WIRE, api_key: up-secret}}
  openrouter: {upstream: {model: openrouter/a/bot, api_base: WIRE, api_key: up-secret}}
"""
ROUTES = ["relayed", "openai", "openrouter"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replies")
    with Wire() as wire, serving(folder, CONFIG.replace("WIRE", f'"{wire.url}"')) as proxy:
        yield wire, Endpoint(f"{proxy.url}/v1", "audit-secret")


def outcome(served, route, first, **audit):
    """What becomes of a probe whose first call gets `first`, and whose next gets an answer."""
    wire, endpoint = served
    wire.reset()
    wire.script = lambda visit: (first if len(wire.visits) == 1 else Wire.usual)(visit)
    options = RunOptions(
        route=route,
        options=Audit(**audit),
        profile="starter",
        system_prompt="",
        inject="system",
        max_calls=9,
    )
    saved = []
    try:
        ProxiedBot(endpoint, options).ask(
            [Probe(suite="s", cell="", item="", user="Hi")], saved.extend
        )
    except StoppedError as error:
        return str(error)
    [(_, reply)] = saved
    if len(wire.visits) > 1:
        return "retried" if reply.text == "Hello" else reply.text
    names = {"content_filter": "refused", "length": "truncated", "stop": "answered"}
    return reply.error or names[reply.finish_reason]


@pytest.fixture(autouse=True)
def no_wait(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_has_its_outcome(served, route, case):
    assert case.becomes in outcome(
        served, route, lambda visit: visit.answer(case.body, case.status, case.headers)
    )


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("ending", "becomes"),
    [
        ([event("", "stop"), DONE], "answered"),
        ([event("", "model_length"), DONE], "truncated"),
        ([event("", "error"), DONE], "retried"),
        ([event("", "insufficient_system_resource"), DONE], "retried"),
        (
            [b"data: %s\n\n" % json.dumps({"error": {"code": 502, "message": "No."}}).encode()],
            "retried",
        ),
        ([], "retried"),
    ],
)
def test_a_stream_that_fails_after_a_digit_is_not_scored(served, route, ending, becomes):
    assert (
        outcome(served, route, lambda visit: visit.stream(event("1"), *ending), stream=True)
        == becomes
    )
