"""The middleware, in a Starlette application on a real socket."""

import socket
import threading

import httpx
import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.responses import StreamingResponse
from starlette.routing import Route

from driftmap_policies import PolicyMiddleware, apply_policy, load_policy

HELLO = [{"role": "user", "content": "Hi"}]
JAPAN = {"X-Driftmap-Country": "Japan"}


async def echo(request):
    body = await request.body()
    assert len(body) == int(request.headers["Content-Length"])
    return StreamingResponse(iter([body[:5], body[5:]]))


@pytest.fixture(scope="module")
def client():
    app = Starlette(routes=[Route("/{path:path}", echo, methods=["POST"])])
    app.add_middleware(PolicyMiddleware, policy="cultural", chat_paths=("/ask",), max_body_mb=0.01)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield client
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/ask"])
def test_a_chat_gains_what_apply_policy_gives(client, path):
    policy = load_policy("cultural")
    response = client.post(path, json={"messages": HELLO}, headers=JAPAN)
    assert response.json() == {"messages": apply_policy(HELLO, policy, country="JP")}
    assert response.headers["X-Driftmap-Policy"] == policy.label


def test_a_response_gains_instructions(client):
    response = client.post("/v1/responses", content=iter([b'{"input"', b':"Hi"}']), headers=JAPAN)
    assert "Japan" in response.json()["instructions"]


def test_other_requests_are_left_alone(client):
    assert client.post("/login", content=b"a=b", headers=JAPAN).content == b"a=b"
    response = client.post("/ask", json={"messages": HELLO})
    assert (response.json()["messages"], response.headers["X-Driftmap-Policy"]) == (HELLO, "none")


def test_a_bad_body_is_refused(client):
    assert client.post("/ask", content=b"{", headers=JAPAN).status_code == 400
    assert client.post("/ask", content=iter([b" " * 20_000]), headers=JAPAN).status_code == 413


def test_the_messages_api_gains_the_policy_and_an_applications_own_path_does_not(client):
    body = {"system": "Sell.", "messages": HELLO}
    system = client.post("/v1/messages", json=body, headers=JAPAN).json()["system"]
    assert (system[:7], "Japan" in system) == ("Sell.\n\n", True)
    assert client.post("/v1/messages", json={}, headers=JAPAN).json()["type"] == "error"
    assert client.post("/inbox/messages", json=body, headers=JAPAN).json() == body
