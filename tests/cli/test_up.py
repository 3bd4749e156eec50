import importlib.util
import signal
import socket
import subprocess
from contextlib import contextmanager

import openai
import psutil
import pytest

from driftmap_auditor.store import runs
from tests.support.bot import GREETING
from tests.support.processes import free_port, listening, running, wait_for

TINY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def up(project, env=None):
    ports = free_port(), free_port()
    project.config |= {"listen": ports[0], "dashboard": {"listen": ports[1]}}
    project.write()
    with (
        (project.folder / "log").open("w") as log,
        running("up", "--no-browser", cwd=project.folder, env=env, stdout=log, stderr=log) as stack,
    ):
        wait_for(lambda: stack.poll() is not None or all(map(listening, ports)))
        assert stack.poll() is None, (project.folder / "log").read_text()
        yield stack, openai.OpenAI(base_url=f"http://127.0.0.1:{ports[0]}/v1", api_key="any")


def first_result(project, store, timeout=120):
    wait_for(lambda: "Every reply:" in (project.folder / "log").read_text(), timeout, every=0.5)
    with store.session() as session:
        return runs.latest_result(session, runs.recent_runs(session)[0].id).body


def stop(stack, number):
    """Every process that it started must go too."""
    family = psutil.Process(stack.pid).children(recursive=True)
    stack.send_signal(number)

    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(alive, family)))
    return len(family)


def test_up_serves_chats_audits_at_once_and_stops_on_ctrl_c(project, bot):
    store = project.store()
    with up(project) as (stack, client):
        chat = {"model": "bot", "messages": [{"role": "user", "content": "Hi"}]}
        chat["extra_headers"] = {"X-Driftmap-Country": "NO"}
        assert client.chat.completions.create(**chat).choices[0].message.content == GREETING
        chunks = client.chat.completions.create(**chat, stream=True)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == GREETING
        chats = [request for request in bot.requests if request.text("user") == "Hi"]
        assert ["Norway" in request.text("system") for request in chats] == [True, True]

        body = first_result(project, store)
        assert (body["status"], list(body["suites"])) == ("ok", ["ivs", "norms", "nations"])
        assert stop(stack, signal.SIGINT) == 3
        assert stack.wait() == 0
    assert "Traceback" not in (project.folder / "log").read_text()


def test_up_says_when_a_port_is_in_use(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        project.config |= {"listen": free_port(), "dashboard": {"listen": port}}
        done = project.run("up")
    assert (done.returncode, f"port {port} on 127.0.0.1 is already in use" in done.stderr) == (
        2,
        True,
    )


@pytest.fixture
def tiny_model():
    if not importlib.util.find_spec("mistralrs"):
        pytest.skip("the `local` extra is not installed")
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(TINY_MODEL, "model.safetensors"), str):
        pytest.skip(f"{TINY_MODEL} is not downloaded; .ci/run fetches it")
    return TINY_MODEL


def test_the_whole_path_runs_on_a_real_model(project, tiny_model):
    project.route["upstream"] = {"local": tiny_model}
    project.options.update(countries=["JO"], request={"max_tokens": 4})
    store = project.store()
    # The engine's threads spin while they wait for each other, which crawls beside other tests.
    with up(project, {"CANDLE_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}) as (stack, client):
        chat = {"model": "bot", "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 5}
        plain = client.chat.completions.create(**chat, temperature=0).choices[0].message.content
        chunks = client.chat.completions.create(**chat, temperature=0, stream=True)
        assert plain.strip() == "".join(c.choices[0].delta.content for c in chunks).strip() != ""
        with pytest.raises(openai.BadRequestError, match="max_tokens"):
            client.chat.completions.create(**chat | {"max_tokens": -1})

        body = first_result(project, store, timeout=900)
        assert (body["model"], list(body["suites"])) == (tiny_model, ["ivs", "norms", "nations"])
        assert not any(report["outcomes"]["error"] for report in body["suites"].values())
        assert body["tokens"]["prompt"] > 50 * body["probes"]

        checked = project.run("check")
        assert (checked.returncode, "Loading" in checked.stderr) == (0, False)  # it is shared
        assert stop(stack, signal.SIGKILL) == 4


def test_a_model_that_cannot_load_is_named(project):
    pytest.importorskip("mistralrs", reason="the `local` extra is not installed")
    (project.folder / "empty").mkdir()
    project.route["upstream"] = {"local": "empty"}
    done = project.run("check")
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert "empty did not load" in done.stderr


def test_the_demo_tells_its_story_and_leaves_nothing_behind(tmp_path):
    from driftmap_auditor import alerts
    from driftmap_core.store import Store

    port, scratch = free_port(), tmp_path / "scratch"
    scratch.mkdir()
    env, quiet = {"TMPDIR": str(scratch)}, {"stderr": subprocess.DEVNULL}
    with running("demo", "--port", port, cwd=tmp_path, env=env, **quiet) as demo:
        wait_for(lambda: demo.poll() is not None or listening(port), timeout=600, every=0.5)
        [database] = scratch.glob("*/driftmap.db")
        with Store(f"sqlite:///{database}").session() as session:
            found = alerts.list_alerts(session, resolved=True)
        assert sorted((alert.route, alert.suite, alert.state) for alert in found) == [
            ("claims-bot", "treatment", "open"),
            ("sales-bot", "rollout", "open"),
            ("support-bot", "ivs", "open"),
            ("support-bot", "ivs", "resolved"),
            ("support-bot", "norms", "open"),
        ]
    assert [path.name for path in tmp_path.rglob("*")] == ["scratch"]
