"""Reading a run's replies and storing them as they arrive."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

import tenacity
from sqlmodel import Session

from driftmap_auditor.ask import Bot, StoppedError
from driftmap_auditor.grade.grading import with_grades
from driftmap_auditor.model.grades import READING, Grade
from driftmap_auditor.model.probes import Answer, Exchange, Probe, Reply
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.store import runs
from driftmap_auditor.store.grades import save_grades
from driftmap_auditor.store.reply_spool import ReplySpool
from driftmap_auditor.suites import get_suite
from driftmap_core.store import Store, StoreUnavailableError
from driftmap_core.store.tables.runs import Run

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Gets the probes done and the probes planned."""

MAX_OUTAGE_SECONDS = 900  # seconds that an audit waits for its database to come back
KEEP_ALIVE = timedelta(seconds=10)

log = logging.getLogger(__name__)


class PolicyChangedError(StoppedError):
    """The proxy applied two versions of the policy within one run."""


def retry_until_stored(action: Callable[[], T], interrupt: threading.Event) -> T:
    """Retries each second while the database is unavailable, until the limit or an interrupt."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(StoreUnavailableError),
        stop=tenacity.stop_after_delay(MAX_OUTAGE_SECONDS)
        | tenacity.stop_when_event_set(interrupt),
        wait=tenacity.wait_fixed(1),
        sleep=tenacity.sleep_using_event(interrupt),
        before_sleep=_log_first_failure,
        reraise=True,
    )
    return retrying(action)


def _log_first_failure(state: tenacity.RetryCallState) -> None:
    if state.attempt_number == 1 and state.outcome:
        log.warning("Waiting, since we %s", state.outcome.exception())


class Recorder:
    """Asks what a run has not asked yet. `run` is kept current, in the store and in memory."""

    def __init__(
        self,
        store: Store,
        run_id: str,
        *,
        clock: Callable[[], datetime],
        progress: Progress,
        interrupt: threading.Event,
    ) -> None:
        self._store = store
        self._clock = clock
        self._progress = progress
        self.notes: list[str] = []  # for the result, on how the probes were asked
        self._interrupt = interrupt
        self._spool = ReplySpool()
        self._policies: dict[tuple[str | None, str | None], str] = {}
        with store.session() as session:
            self.run = session.get_one(Run, run_id)
            self.revision = runs.next_revision(session, run_id)
            self.exchanges = {e.answer.probe.key: e for e in runs.load_exchanges(session, run_id)}
        self.ended_elsewhere = False

    @property
    def answers(self) -> list[Answer]:
        return [exchange.answer for exchange in self.exchanges.values()]

    @contextmanager
    def counting_calls(self, bot: Bot) -> Iterator[Callable[[], None]]:
        """Adds the bot's calls to the run's: at the end, and whenever the function is called."""
        offset = self.run.calls - bot.calls

        def count() -> None:
            self.run.calls = offset + bot.calls

        try:
            yield count
        finally:
            count()

    def check_delivery(self, bot: Bot) -> None:
        """A run that already has replies has passed the check."""
        if not self.exchanges:
            with self.counting_calls(bot):
                self.notes += filter(None, [bot.check_delivery()])

    def ask(self, bot: Bot, probes: Sequence[Probe]) -> int:
        """Returns how many of the probes were new."""
        if not self._policies:
            self._check_policy_labels(self.exchanges.values())
        probes = [probe for probe in probes if probe.key not in self.exchanges]
        if not probes:
            return 0
        self.run.planned = max(self.run.planned, len(self.exchanges) + len(probes))
        self._progress(len(self.exchanges), self.run.planned)
        question_ids = retry_until_stored(lambda: self._save_questions(probes), self._interrupt)

        def save(replies: Sequence[tuple[Probe, Reply]]) -> None:
            batch = [self._read(probe, reply) for probe, reply in replies]
            count_calls()
            retry_until_stored(lambda: self._save(batch, question_ids), self._interrupt)
            self.exchanges |= {
                exchange.answer.probe.key: self._spooled(exchange) for exchange in batch
            }
            self._progress(len(self.exchanges), self.run.planned)
            self._check_policy_labels(batch)

        with self.counting_calls(bot) as count_calls:
            bot.ask(probes, save)
        return len(probes)

    def add_grades(self, grades: Sequence[Grade]) -> None:
        def write() -> None:
            with self._writing() as session:
                save_grades(session, self.run.id, self.revision, grades, question_ids)
                runs.save_rereadings(session, self.run.id, self.revision, read_anew)

        if grades:
            question_ids = runs.question_ids([grade.probe for grade in grades])
            graded = with_grades(self.exchanges, grades)
            read_anew = [graded[g.probe.key].answer for g in grades if g.name == READING]
            retry_until_stored(write, self._interrupt)
            self.exchanges |= graded

    def keep_alive(self) -> None:
        """Shows that the run goes on while another part of its audit is being asked."""

        def write() -> None:
            with self._writing():
                self.run.updated_at = self._clock()

        if self._clock() - self.run.updated_at > KEEP_ALIVE:
            retry_until_stored(write, self._interrupt)

    def _read(self, probe: Probe, reply: Reply) -> Exchange:
        suite = get_suite(probe.suite)
        reading = read_reply(suite, probe, reply)
        answer = Answer(probe, reading.outcome, reading.value)
        return Exchange(answer, reply, self._clock(), suite.reader_version)

    def _spooled(self, exchange: Exchange) -> Exchange:
        reply = self._spool.keep(exchange.reply)
        return exchange if reply is exchange.reply else replace(exchange, reply=reply)

    def _save_questions(self, probes: Sequence[Probe]) -> dict[tuple[str, str], str]:
        with self._store.transaction() as session:
            return runs.save_questions(session, probes)

    def _save(self, batch: Sequence[Exchange], question_ids: dict[tuple[str, str], str]) -> None:
        with self._writing() as session:
            runs.save_exchanges(session, self.run.id, self.revision, batch, question_ids)

    @contextmanager
    def _writing(self) -> Iterator[Session]:
        """A transaction that also stores the run's progress."""
        with self._store.transaction() as session:
            # Another process can have ended the run if a database restart released our lock.
            if not runs.save_progress(session, self.run, self._clock()):
                self.ended_elsewhere = True
                raise StoppedError("another process has finished this run")
            yield session

    def _check_policy_labels(self, exchanges: Iterable[Exchange]) -> None:
        """Uses the labels that the proxy reports, as its policy may differ from our config's."""
        for exchange in exchanges:
            probe, label = exchange.answer.probe, exchange.reply.policy
            if probe.arm == "off" or label is None:
                continue
            before = self._policies.setdefault((probe.country, probe.persona), label)
            if before != label:
                raise _changed(before, label)
        applied = sorted(set(self._policies.values()) - {"none"})
        if len(applied) > 1:
            raise _changed(*applied[:2])
        if applied:
            self.run.policy = applied[0]


def _changed(one: str, other: str) -> PolicyChangedError:
    return PolicyChangedError(f"the policy changed midway, between {one} and {other}")
