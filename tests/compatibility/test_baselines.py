"""Full baselines that a release wrote go on being compared.

Each folder of `baselines/` holds four `standard` audits of the default `SimulatedBot`, written by
that release, and the baseline file that it exported. The folders never change.
"""

import lzma
import random
import shutil
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlmodel import select

from driftmap_auditor.evidence.store_check import verify_store
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.store.runs import question_id
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from driftmap_core.store.tables.runs import Question

RELEASES = sorted(Path(__file__).with_name("baselines").glob("*/"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def upgraded(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "release")
    for packed in folder.glob("*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    with (folder / "driftmap.yaml").open("a") as config:
        config.write(f"trusted_keys: {(folder / 'signer.pub').read_text()}")
    settings = load_settings(folder / "driftmap.yaml")
    with closing(Store.open(settings.database)) as store:
        yield settings, store


@pytest.mark.parametrize("file", [None, "baseline.json"])
def test_a_steady_bot_has_no_finding_and_a_planted_shift_is_found(upgraded, file):
    settings, store = upgraded
    request = Request("bot", kind=RunKind.TRIAL if file else RunKind.AUDIT)

    def audit(day, **bot):
        at, simulated = (
            datetime(2026, 12, day, tzinfo=UTC),
            SimulatedBot(rng=random.Random(day), **bot),
        )
        auditor = Auditor(settings, store, lambda _: simulated, clock=lambda: at)
        against = file and settings.path.parent / file
        return auditor.carry_out(auditor.begin(request).id, against=against).body

    steady = audit(5)
    assert (steady["status"], steady["compared"], steady["findings"]) == ("ok", True, [])
    assert not [note for note in steady["notes"] if "no baseline" in note or "provisional" in note]
    moved = audit(
        6, ivs=Respondent(shift=(0.8, 0.6)), norms=NormsRespondent(deficits={"an old person": 0.45})
    )
    found = {(f["kind"], f["suite"], f["cause"]) for f in moved["findings"]}
    assert found == {("drift", "ivs", "upstream"), ("drift", "norms", "upstream")}


def test_the_route_asks_the_questions_that_it_asked_under_the_same_ids(upgraded):
    settings, store = upgraded
    plan = Auditor(settings, store, lambda _: SimulatedBot()).plan(Request("bot"))
    with store.session() as session:
        assert set(map(question_id, plan.probes)) == set(session.exec(select(Question.id)))


def test_a_value_put_in_a_newer_column_of_an_old_result_is_a_fault(upgraded):
    settings, store = upgraded
    assert verify_store(store, settings).faults == []
    with store.transaction() as session:
        session.exec(select(Question)).first().history = [{"role": "user", "content": "Added"}]
    faults = verify_store(store, settings).faults
    assert faults and all("values of `probes` were added outside" in fault for fault in faults)
