import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from threading import Barrier

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor.evidence import chain, keys
from driftmap_auditor.evidence.parts import Subject
from driftmap_auditor.evidence.seals import Part, content_digest, link_digest
from driftmap_auditor.evidence.store_check import verify_store
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.chain import ChainEntry
from driftmap_core.store.tables.decisions import Decision
from driftmap_core.store.tables.runs import Score
from tests.support.record import START


def decide(record, route="bot", **fields):
    fields = {"subject": route, "decided_by": "a reviewer", "reason": "Why not."} | fields
    with record.store.transaction(exclusive=f"route {route}") as session:
        chain.append(session, record.settings, Decision(route=route, kind="audit_now", **fields))


def own_key(record):
    return keys.public_key(keys.signing_key(record.settings.signing_key))


def test_several_writers_make_one_chain_with_one_key(empty):
    start = Barrier(6)

    def work(number):
        start.wait()
        for _ in range(4):
            decide(empty, f"route-{number}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert empty.head().startswith("24:")
    assert empty.faults() == []
    assert stat.S_IMODE(empty.settings.signing_key.stat().st_mode) == 0o600
    assert [path.name for path in empty.folder.glob("*.key*")] == ["driftmap.key"]


def test_an_entry_is_rolled_back_with_its_row(empty):
    decision = Decision(route="bot", kind="audit_now", subject="bot", decided_by="a", reason="b")
    with pytest.raises(ZeroDivisionError), empty.store.transaction() as session:
        chain.append(session, empty.settings, decision)
        raise ZeroDivisionError
    assert empty.head() is None
    assert empty.faults() == []


def test_format_1_gives_the_same_digests_on_every_database_and_in_every_release(empty):
    key = Ed25519PrivateKey.from_private_bytes(bytes(32))
    encoding = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    empty.settings.signing_key.write_bytes(
        key.private_bytes(*encoding, serialization.NoEncryption())
    )
    at = datetime(2025, 3, 1, 5, 30, 0, 7, timezone(timedelta(hours=2)))
    details = {"z": [1e-7, -0.0, 2**60], "a": "عربي 😀"}
    decide(empty, id="d", reason='Ünï "code"\n', decided_at=at, details=details)
    with empty.store.session() as session:
        entry = session.get_one(ChainEntry, 1).model_dump()
    # Each was worked out from docs/evidence.md, by other code than the product's.
    digest = "3f2ed56e01061a88f17937f9cd5fd4c9b6ba008f4245575832d7ed2e84fd9a2e"
    assert entry["seal"]["parts"]["decisions"]["digest"] == digest
    entry["seal"] = {}  # its marks are compressed, which zlib may come to do otherwise
    link = "8a7f2d0bdb2a33f1129818239cc15ba42ab37ea6da5d7db250e644415fd12be5"
    assert link_digest(entry, content_digest(entry)) == link


def test_negative_zero_survives_a_move_between_databases(empty):
    labels = dict.fromkeys(("suite", "label", "name", "arm", "unit"), "x")
    with empty.store.transaction() as session:
        session.add(Score(run_id="r", revision=1, value=-0.0, **labels))
        session.flush()
        part = Subject("results", "r", 1).read(session, "scores", ["value"], 0)
    assert part.seal == Part(["value"], 0, [[0.0]]).seal


def test_an_entry_has_the_time_of_its_row(record):
    times = record.sql("SELECT at FROM chain ORDER BY number")
    hours = [datetime.fromisoformat(at).replace(tzinfo=UTC) - START for (at,) in times]
    assert [span / timedelta(hours=1) for span in hours] == [0, 0, 24, 24, 30, 30]


def test_a_lost_key_stops_no_audit_and_must_be_vouched_for(record, caplog):
    old = own_key(record)
    record.settings.signing_key.unlink()
    assert "The signer was not checked" in verify_store(record.store, record.settings).cautions[0]
    assert not record.settings.signing_key.exists()

    decide(record)
    assert "trusted_keys" in caplog.text
    (fault,) = record.faults()
    assert fault.startswith(f"chain entries 1 to 6: signed by the unknown key {old}")

    record.configure(f"trusted_keys: {old.upper()}")
    assert record.faults() == []
    (fault,) = record.faults(public_keys=[old])
    assert fault.startswith("chain entry 7: signed by the unknown key")


def test_a_file_that_is_no_key_is_named_and_kept(tmp_path):
    (path := tmp_path / "driftmap.key").write_text("not a key")
    with pytest.raises(ConfigError, match=r"driftmap\.key: is not an Ed25519 private key"):
        keys.signing_key(path)
    assert path.read_text() == "not a key"


cells = st.none() | st.integers() | st.text()
rows = st.lists(st.tuples(cells, cells), max_size=4)


@given(rows, rows)
def test_a_digest_follows_the_rows_and_not_their_order(one, other):
    def seal(of):
        return Part(["a", "b"], 1, of).seal

    assert seal(one) == seal(one[::-1])
    assert (seal(one) == seal(other)) == (sorted(map(repr, one)) == sorted(map(repr, other)))
