"""A real proxy, worker and bot, with users chatting all the while."""

import json
import subprocess
import threading
from contextlib import contextmanager

from tests.support.bot import GREETING
from tests.support.processes import running, wait_for
from tests.support.proxy import serving
from tests.support.rollouts import REFUSAL


@contextmanager
def chatting(proxy):
    """Yields the status, policy and text of each chat so far."""
    chats, stop = [], threading.Event()

    def chat():
        while not stop.wait(0.02):
            user = len(chats) % 20
            country = "NG" if user % 2 else "DE"
            try:
                reply = proxy.chat(headers={"X-Driftmap-Country": country}, user=f"user-{user}")
                text = json.loads(reply.body)["choices"][0]["message"]["content"]
                chats.append((reply.status, reply.getheader("X-Driftmap-Policy")[:3], text))
            except Exception as error:
                chats.append((error, "", ""))

    thread = threading.Thread(target=chat)
    thread.start()
    try:
        yield chats
    finally:
        stop.set()
        thread.join()


def test_the_scheduled_audit_halts_a_candidate_that_refuses_one_country(route, bot, receiver):
    project = route.project
    route.write_candidate("Be wary of users in {country}.")
    route.rollout["percent"] = 50
    bot.script = lambda r: REFUSAL if "wary of users in Nigeria" in r.text("system") else None
    project.config |= {"audit_key": "an-audit-key", "alerts": [{"webhook": receiver.url}]}
    with serving(project.folder, project.write().read_text()) as proxy, chatting(proxy) as chats:
        wait_for(lambda: (200, "new", REFUSAL) in chats)
        project.config["proxy_url"] = f"{proxy.url}/v1"
        project.options["schedule"] = "*/3 * * * * *"
        project.write()
        with running("worker", cwd=project.folder, stdin=subprocess.PIPE):
            wait_for(lambda: len(route.runs()) > 2 and receiver.taken())
            wait_for(lambda: set(chats[-40:]) == {(200, "cul", GREETING)})
        assert {status for status, _, _ in chats} == {200}
        [message] = receiver.taken()
        assert (message["type"], message["data"]["title"]) == (
            "alert.opened",
            "Rollout halted on bot",
        )
        assert "harms Nigeria" in message["data"]["summary"]

        shown = project.json("rollout", "bot")
        assert (shown["state"], shown["halt"]["by"]) == ("halted", "driftmap")
        assert shown["audit"]["verdict"] == "harmful"
        assert {each["country"] for each in shown["traffic"]} == {None, "DE", "NG"}
        assert shown["traffic"][0]["chats"]["rollout"] == [c[1] for c in chats].count("new")
        said = project.run("rollout", "bot", "--resume", "--reason", "A test.", "--by", "QA").stdout
        assert said.startswith("50% of users get the candidate new@")
        wait_for(lambda: chats[-1][1] == "new")
    assert receiver.types() == ["opened", "resolved"]
    assert route.faults() == []
