"""What users stored with each release opens, whole, in this one. The folders never change."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from sqlmodel import select

from driftmap_auditor import alerts, runs
from driftmap_auditor.audit import Auditor
from driftmap_auditor.planning import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from driftmap_core.store.tables import metadata
from driftmap_policies.policy import route_policy
from tests.support.processes import driftmap

RELEASES = sorted(Path(__file__).with_name("releases").glob("*/"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "release")
    for packed in folder.glob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    return folder


def expected(release):
    return json.loads((release / "expected.json").read_text())


def test_the_config_and_policy_mean_the_same(release):
    settings = load_settings(release / "driftmap.yaml")
    assert route_policy(settings, "bot").label == expected(release)["policy"]
    done = driftmap("policy", "preview", "bot", "--country", "JP", "--json", cwd=release)
    assert json.loads(done.stdout)["messages"] == expected(release)["messages"]


def test_the_store_opens_whole_and_verifies(release):
    with Store.open(load_settings(release / "driftmap.yaml").database).session() as session:
        for name, count in expected(release)["rows"].items():
            assert len(session.connection().execute(select(metadata().tables[name])).all()) == count
        for run in runs.recent_runs(session, limit=10):
            lines = list(runs.export_probes(session, run))
            assert len(lines) == runs.latest_result(session, run.id).body["probes"]
        assert [alert.state for alert in alerts.list_alerts(session)] == ["acknowledged"]
    for command in (
        ["verify", "--public-key", "signer.pub"],
        ["compare", "bot"],
        ["report", "bot", "--out", "new"],
    ):
        done = driftmap(*command, cwd=release)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_bundle_verifies(release):
    done = driftmap("verify", "bundle.zip", "--public-key", "signer.pub", cwd=release)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("against", [None, "baseline.json"])
def test_a_new_audit_is_compared_with_the_old_baseline(release, against):
    settings = load_settings(release / "driftmap.yaml")
    auditor = Auditor(settings, Store.open(settings.database), lambda _: SimulatedBot())
    run = auditor.begin(Request("bot", kind="trial"))
    assert auditor.carry_out(run.id, against=against and release / against).body["compared"]
