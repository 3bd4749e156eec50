from datetime import timedelta

import pytest

from driftmap_auditor.evidence.retention import expire_replies
from driftmap_auditor.simulated.bot import SimulatedBot
from tests.support.record import START, StoppingBot

KEPT = "SELECT COUNT(reply) FROM probes GROUP BY run_id ORDER BY run_id"


def expire(record, day):
    record.configure("retention: {replies_days: 30}")
    return expire_replies(record.store, record.settings, START + timedelta(days=day))


def test_replies_are_kept_by_default(record):
    assert expire_replies(record.store, record.settings) == 0


def test_old_replies_expire_once_and_the_store_still_verifies(filled):
    assert expire(filled, 30.5) == 150
    head = filled.head()
    assert expire(filled, 30.5) == 0
    assert filled.head() == head
    assert filled.sql(KEPT) == [(0,), (150,)]
    assert filled.faults() == []


def test_blanking_by_hand_does_not_pass_as_expiry_even_later(record, caplog):
    record.sql("UPDATE probes SET reply = NULL WHERE run_id = (SELECT MIN(id) FROM runs)")
    assert expire(record, 99) == 150
    assert "finds them changed" in caplog.text
    assert "the reply to probe" in record.faults()[0]


@pytest.mark.parametrize(
    ("change", "named"),
    [("reply = 'Yes'", "written after it had expired"), ("value = '9'", "was changed")],
)
def test_an_expired_run_is_still_guarded(record, change, named):
    expire(record, 99)
    record.sql(f"UPDATE probes SET {change}")
    assert record.faults()[0].endswith(named)


def test_a_run_that_never_ended_loses_its_replies_too_and_can_still_end(empty):
    class Crashing(SimulatedBot):
        def ask(self, probes, save):
            super().ask(probes[:5], save)
            raise KeyboardInterrupt

    run = empty.audit(0, StoppingBot()).run_id
    with pytest.raises(KeyboardInterrupt):
        empty.audit(1, Crashing(), resume=run)
    assert expire(empty, 30.5) == 10
    assert expire(empty, 40) == 5
    empty.audit(41, resume=run)
    assert empty.sql(KEPT) == [(135,)]
    assert empty.faults() == []
