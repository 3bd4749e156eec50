"""The product, installed away from its checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.processes import free_port, listening, wait_for

ROOT = Path(__file__).parents[2]
PACKAGES = ("auditor", "cli", "core", "dashboard", "policies", "proxy")


def run(*command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def git_url(_):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_init_up_and_audit(source, tmp_path, bot):
    # The libraries are borrowed, to spare installing them again; the image's test does that.
    venv.create(tmp_path / "env")
    [site] = tmp_path.glob("env/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python, driftmap = tmp_path / "env/bin/python", tmp_path / "env/bin/driftmap"
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(python, "-m", "pip", "install", *offline, source(tmp_path), cwd=tmp_path)
    for package in PACKAGES:
        show = f"import driftmap_{package} as package; print(package.__file__)"
        assert run(python, "-c", show, cwd=tmp_path).startswith(str(site))

    run(driftmap, "init", "--url", bot.url, "--model", "bot", cwd=tmp_path)
    ports = free_port(), free_port()
    with (tmp_path / "driftmap.yaml").open("a") as config:
        config.write("listen: {}\ndashboard: {{listen: {}}}\n".format(*ports))
    with (tmp_path / "log").open("w") as log:
        up = subprocess.Popen(
            [driftmap, "up", "--no-browser"], cwd=tmp_path, stdout=log, stderr=log
        )
    try:
        wait_for(lambda: up.poll() is not None or "Every reply:" in (tmp_path / "log").read_text())
        assert all(map(listening, ports)), (tmp_path / "log").read_text()
    finally:
        up.terminate()
        up.wait()
    body = json.loads(run(driftmap, "audit", "bot", "--profile=starter", "--json", cwd=tmp_path))
    assert (body["status"], list(body["suites"])) == (
        "ok",
        ["ivs", "norms", "nations", "treatment"],
    )


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    with zipfile.ZipFile(wheel(tmp_path)) as built:
        packed = {name for name in built.namelist() if ".dist-info/" not in name}
    sources = {
        str(path.relative_to(ROOT / package))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert packed == sources


def test_help_loads_no_heavy_library():
    script = "import sys, driftmap_cli.main; print(*sys.modules)"
    heavy = {"pydantic", "sqlalchemy", "numpy", "aiohttp", "streamlit", "fastapi"}
    assert heavy.isdisjoint(run(sys.executable, "-c", script).split())
