import pickle
import tempfile
import tracemalloc
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.evidence.retention import expire_replies
from driftmap_auditor.model.probes import Reply
from driftmap_auditor.pipeline.rereading import reread
from driftmap_auditor.present import report
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store import reply_spool, runs
from driftmap_auditor.store.reply_spool import MAX_HELD_CHARS, ReplySpool
from driftmap_core.errors import UnreachableError
from tests.support.record import Record

CHARS = 40_000

texts = st.builds(str.__mul__, st.text(max_size=5), st.sampled_from([1, MAX_HELD_CHARS]))
replies = st.builds(
    Reply, text=texts, refusal=st.none() | texts, tool_calls=st.none() | texts, model=st.just("m")
)


@given(st.lists(replies, max_size=4))
def test_a_kept_reply_behaves_as_the_one_given(given_replies):
    spool = ReplySpool()
    for kept, reply in [(spool.keep(reply), reply) for reply in given_replies]:
        assert kept == reply and reply == kept and hash(kept) == hash(reply)
        assert asdict(kept) == asdict(reply)
        assert replace(kept, model="n") == replace(reply, model="n") != kept
        assert pickle.loads(pickle.dumps(kept)) == reply


def test_a_temporary_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(UnreachableError, match="set TMPDIR"):
        ReplySpool().keep(Reply(text="x" * 9_000_000))


class Verbose(SimulatedBot):
    """Thinks briefly, then writes at length and never gets to an answer."""

    def say(self, probe):
        return f"<think>{self.rng.random()}</think>{self.rng.random()} {'7' * CHARS}"

    def ask(self, probes, save):
        def with_ids(batch):
            save([(p, replace(reply, response_id=p.cell + str(p.repeat))) for p, reply in batch])

        for start in range(0, len(probes), 4):
            super().ask(probes[start : start + 4], with_ids)


def test_no_command_holds_a_run_s_replies_in_memory(tmp_path, monkeypatch):
    """Python's peak, with all else that a command needs, is less than the replies alone."""
    monkeypatch.setattr(reply_spool, "MAX_MEMORY_MB", 0.1)
    monkeypatch.setattr(report, "render", lambda *_, **__: [""])  # charts need much memory
    record, out, peaks = Record(tmp_path, audit="suites: [ivs, nations]"), tmp_path / "out", {}

    def measure(name, command, *arguments):
        tracemalloc.start()
        try:
            return command(*arguments)
        finally:
            peaks[name] = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()

    def export():
        with record.store.session() as session:
            return sum(len(line["reply"]) for line in runs.export_probes(session, run))

    record.audit(0, Verbose())  # the next audit loads it too
    measure("audit", record.audit, 1, Verbose())
    with record.store.session() as session:
        [run] = runs.recent_runs(session)
    total = measure("export", export)
    measure("reread", reread, record.store, record.settings, run)
    assert measure("verify", record.faults) == []
    measure("report", write_bundle, record.store, record.settings, BundleRequest("bot"), out)
    assert measure("verify DIR", verify_bundle, out).faults == []
    record.configure("retention: {replies_days: 1}")
    assert measure("expiry", expire_replies, record.store, record.settings) > 0
    record.store.close()
    assert total > 3_000_000
    assert {name for name, peak in peaks.items() if peak > total} == set()
