"""What can be checked of the image and the compose file with no Docker engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import openai
import pytest

from driftmap_auditor.store import runs
from driftmap_core.store import Store
from tests.support.bot import GREETING
from tests.support.processes import free_port, wait_for

ROOT = Path(__file__).parents[2]
DOCKER = ROOT / "docker"
DOCKERFILE = (DOCKER / "Dockerfile").read_text().replace("\\\n", "")
VARIABLES = re.findall(r"^(\w+)=$", (DOCKER / "env.example").read_text(), re.MULTILINE)
FILLED = {name: f"value-of-{name}" for name in VARIABLES}


def compose_config(variables):
    if not (program := shutil.which("docker-compose")):
        pytest.skip("docker-compose is not installed")
    command = [
        program,
        "--env-file",
        os.devnull,
        "--profile",
        "monitoring",
        "config",
        "--format=json",
    ]
    return subprocess.run(command, cwd=DOCKER, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize("name", VARIABLES)
def test_no_variable_has_a_default(name):
    done = compose_config(FILLED | {name: ""})
    assert (done.returncode != 0, name in done.stderr) == (True, True)


def test_each_service_gets_only_its_own_secrets_and_loopback_ports():
    services = json.loads(compose_config(FILLED).stdout)["services"]
    holders = {
        secret: {
            name for name, service in services.items() if FILLED[secret] in json.dumps(service)
        }
        for secret in ("BOT_KEY", "WEB_KEY", "AUDIT_KEY")
    }
    proxies = {"proxy-1", "proxy-2"}
    assert holders == {"BOT_KEY": proxies, "WEB_KEY": proxies, "AUDIT_KEY": {*proxies, "worker"}}
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_prometheus_accepts_its_config():
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    subprocess.run(
        ["promtool", "check", "config", DOCKER / "prometheus/prometheus.yml"], check=True
    )


def install_as_the_image_does(folder):
    """The build stage's COPY and RUN lines, with `folder` for the file system."""
    source, prefix = folder / "src", folder / "opt"
    source.mkdir()
    stage = DOCKERFILE.split("\nFROM ")[1]
    env = os.environ | {"PIP_COMPILE": "0"}  # compiling every library ahead takes minutes
    for step, rest in re.findall(r"^(COPY|RUN) (.*)", stage, re.MULTILINE):
        if step == "COPY":
            *names, target = rest.split()
            subprocess.run(["cp", "-r", *names, source / target], cwd=ROOT, check=True)
        else:
            command = re.sub(r"^python", sys.executable, rest).replace("/opt/driftmap", str(prefix))
            subprocess.run(command, shell=True, cwd=source, env=env, check=True)
    return prefix / "bin"


def test_the_services_run_from_the_images_own_steps(tmp_path, postgres, bot):
    variables = FILLED | {"BOT_URL": bot.url}
    services = json.loads(compose_config(variables).stdout)["services"]
    ours = {
        name: service for name, service in services.items() if service["image"] == "driftmap:local"
    }
    assert (len(ours), sum("build" in service for service in ours.values())) == (4, 1)
    programs, database = install_as_the_image_does(tmp_path), postgres.new_database()
    ports = {name: free_port() for name in ours}
    entry, health = (
        json.loads(re.search(rf"^{step} .*?(\[.*)", DOCKERFILE, re.MULTILINE)[1])
        for step in ("ENTRYPOINT", "HEALTHCHECK")
    )
    bot.key = variables["BOT_KEY"]

    def start(name, stack):
        def here(text):
            """Containers each have their own ports and paths; processes must share."""
            text = text.replace("proxy:8080", f"127.0.0.1:{ports['proxy-1']}")
            text = re.sub(
                r"(0\.0\.0\.0|127\.0\.0\.1):(8080|8081|8501)\b", f"127.0.0.1:{ports[name]}", text
            )
            return text.replace("/var/lib/driftmap", str(tmp_path))

        config = tmp_path / f"{name}.yaml"
        config.write_text(here((DOCKER / "config/driftmap.yaml").read_text()))
        env = {key: here(value) for key, value in ours[name]["environment"].items()}
        env |= {"DATABASE_URL": database, "DRIFTMAP_CONFIG": str(config), "PATH": str(programs)}
        process = subprocess.Popen([*entry, *ours[name]["command"]], env=env, cwd=tmp_path)
        stack.callback(process.wait)
        stack.callback(process.terminate)

        def healthy():
            assert process.poll() is None, f"{name} ended"
            return subprocess.run(health, env=env, capture_output=True).returncode == 0

        wait_for(healthy, every=1)

    with ExitStack() as stack:
        for name in ("proxy-1", "proxy-2", "worker", "dashboard"):
            start(name, stack)
        for name in ("proxy-1", "proxy-2"):
            url = f"http://127.0.0.1:{ports[name]}/v1"
            chat = openai.OpenAI(base_url=url, api_key=variables["WEB_KEY"]).chat.completions
            reply = chat.create(model="bot", messages=[{"role": "user", "content": "Hi"}])
            assert reply.choices[0].message.content == GREETING

        def first_result():
            with Store.open(database).session() as session:
                found = runs.recent_runs(session)
                return found and runs.latest_result(session, found[0].id)

        assert wait_for(first_result, every=1).status == "ok"
    assert set(ours) == {"proxy-1", "proxy-2", "worker", "dashboard"}
