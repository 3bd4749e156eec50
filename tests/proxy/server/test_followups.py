import openai
import pytest

from tests.support.processes import wait_for
from tests.support.proxy import serving

CONFIG = """
keys: {web: web-secret, narrow: {key: narrow-secret, routes: [b, b-again]}}
routes:
  a: {upstream: {url: "WIRE/a", model: m, api_key: key-a}, policy: house.yaml}
  b: {upstream: {url: "WIRE/b", api_key: key-b}}
  b-again: {upstream: {url: "WIRE/b", api_key: key-b}}
  claude: {upstream: {url: "WIRE/c", api: messages}}
"""


@pytest.fixture(scope="module")
def served(shared_wire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("followups")
    (folder / "house.yaml").write_text("prompt: Be kind.")
    with serving(folder, CONFIG.replace("WIRE", shared_wire.url), key="web-secret") as proxy:
        yield proxy


def connect(proxy, key):
    return openai.OpenAI(base_url=f"{proxy.url}/v1", api_key=key, max_retries=0)


def test_calls_about_a_response_go_to_the_route_that_gave_it_out(served, wire):
    stored = {"id": "resp_1", "model": "stored", "usage": {"input_tokens": 9}, "data": []}
    wire.script = lambda visit: visit.answer(stored)
    responses = connect(served, "web-secret").responses
    responses.create(model="a", input="Hi", background=True)
    responses.retrieve("resp_1")
    responses.input_items.list("resp_1", limit=2)
    responses.cancel("resp_1")
    responses.delete("resp_1")
    responses.compact(model="a", previous_response_id="resp_1")
    assert [f"{visit.method} {visit.target}" for visit in wire.visits[1:]] == [
        "GET /a/responses/resp_1",
        "GET /a/responses/resp_1/input_items?limit=2",
        "POST /a/responses/resp_1/cancel",
        "DELETE /a/responses/resp_1",
        "POST /a/responses/compact",
    ]
    assert {visit.headers["Authorization"] for visit in wire.visits} == {"Bearer key-a"}
    assert (wire.last.json["model"], wire.last.json["instructions"]) == ("m", "Be kind.")
    with pytest.raises(openai.PermissionDeniedError):
        connect(served, "narrow-secret").responses.retrieve("resp_1")
    responses.create(model="b", input="Hi")
    wait_for(lambda: served.rows("route = 'b'"))
    assert [row["input_tokens"] for row in served.rows("route = 'a'")] == [9], "counted once"


def test_a_conversation_goes_to_the_only_upstream_or_the_named_route(served, wire):
    wire.script = lambda visit: visit.answer({"id": f"conv_{len(wire.visits)}", "data": []})
    connect(served, "narrow-secret").conversations.create()
    conversations = connect(served, "web-secret").conversations
    with pytest.raises(openai.BadRequestError, match="X-Driftmap-Route to one of a, b, b-again"):
        conversations.create()
    made = conversations.create(extra_headers={"X-Driftmap-Route": "a"})
    conversations.items.list(made.id)
    targets = ["/b/conversations", "/a/conversations", "/a/conversations/conv_2/items"]
    assert [visit.target for visit in wire.visits] == targets


@pytest.mark.parametrize(
    "path", ["responses/..", "responses/a/../../chat/completions", "responses/a%2Fb"]
)
def test_no_other_path_passes_as_a_follow_up(served, wire, path):
    response = served.send({}, {"X-Driftmap-Route": "a"}, f"/v1/{path}")
    assert (response.status, wire.visits) == (404, [])
