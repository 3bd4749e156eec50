import threading
from unittest.mock import Mock

import pytest

from driftmap_auditor.pipeline import recorder
from driftmap_core.store import StoreUnavailableError

DOWN = StoreUnavailableError("cannot reach the database")


def test_a_write_is_retried_and_the_outage_logged_once(caplog):
    action = Mock(side_effect=[DOWN, DOWN, "stored"])
    assert recorder.retry_until_stored(action, threading.Event()) == "stored"
    assert caplog.messages == ["Waiting, since we cannot reach the database"]


def test_an_interrupt_ends_the_retries():
    interrupt = threading.Event()
    interrupt.set()
    with pytest.raises(StoreUnavailableError):
        recorder.retry_until_stored(Mock(side_effect=[DOWN, "stored"]), interrupt)


def test_the_retries_end_at_the_limit(monkeypatch):
    monkeypatch.setattr(recorder, "MAX_OUTAGE_SECONDS", 0)
    with pytest.raises(StoreUnavailableError):
        recorder.retry_until_stored(Mock(side_effect=[DOWN, "stored"]), threading.Event())


def test_another_error_is_not_retried():
    with pytest.raises(KeyError):
        recorder.retry_until_stored(Mock(side_effect=[KeyError, "stored"]), threading.Event())
