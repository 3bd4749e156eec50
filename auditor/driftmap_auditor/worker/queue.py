"""The DBOS queue, which gives each route to one worker at a time."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions

from driftmap_core.clock import now
from driftmap_core.store import Store, StoreUnavailableError

Job = Callable[[str, datetime], None]
"""Takes a route, and the latest slot of its schedule that this job covers."""

QUEUE = "audits"
MAX_CONCURRENT_AUDITS = 4  # in one worker
# DBOS never runs another version's jobs, so change this only with the workflow's arguments.
VERSION = "1"
KEEP_FINISHED = timedelta(days=2)
PRUNE_BATCH = 500
POLL_SECONDS = 2  # for other workers' jobs, and for a free place; `add` does not wait for it
UNUSED_POLL_SECONDS = 60
_UNFINISHED = ["ENQUEUED", "PENDING"]
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class UnfinishedJobs(NamedTuple):
    routes: set[str]
    """Those that have a queued or running job."""
    workers: set[str]
    """Those that have claimed one."""


class Queue:
    """DBOS is global to its process, so a process has one of these."""

    def __init__(self, store: Store, worker: str, job: Job) -> None:
        @DBOS.workflow(name="audit")
        def audit(slot: datetime, route: str) -> None:
            self._running.add(DBOS.workflow_id)
            try:
                # The JSON serializer hands the time back as text.
                DBOS.run_step({"name": "turn"}, job, route, datetime.fromisoformat(str(slot)))
            finally:
                self._running.discard(DBOS.workflow_id)

        self._workflow = audit
        self._worker = worker
        self._running: set[str | None] = set()
        self._idle: set[str] = set()
        logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it adds one of its own
        DBOS(
            config={
                "name": "driftmap",
                "system_database_url": store.url.render_as_string(hide_password=False),
                "application_version": VERSION,
                "executor_id": worker,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "ERROR",  # at WARNING, an outage is a traceback for each poll
                "use_listen_notify": False,
                "sys_db_pool_size": 2 * MAX_CONCURRENT_AUDITS,
                # These poll for features that we do not use.
                "scheduler_polling_interval_sec": UNUSED_POLL_SECONDS,
                "notification_listener_polling_interval_sec": UNUSED_POLL_SECONDS,
            }
        )
        # No lock of ours around this: DBOS has its own, and builds indexes concurrently, which
        # would wait for ever on another worker's query for ours.
        try:
            DBOS.launch()
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise StoreUnavailableError(f"cannot set up the queue's tables: {cause}") from error
        DBOS.register_queue(
            QUEUE,
            worker_concurrency=MAX_CONCURRENT_AUDITS,
            partition_concurrency=1,
            polling_interval_sec=POLL_SECONDS,
        )
        for schedule in DBOS.list_schedules():  # release 0.1.0 kept one for each route
            DBOS.delete_schedule(schedule["schedule_name"])

    def add(self, route: str, slot: datetime) -> None:
        with SetEnqueueOptions(queue_partition_key=route):
            DBOS.enqueue_workflow(QUEUE, self._workflow, slot, route)
        DBOS.wake_queue(QUEUE)

    def unfinished(self) -> UnfinishedJobs:
        found = DBOS.list_workflows(status=_UNFINISHED, load_input=False, load_output=False)
        return UnfinishedJobs(
            {job.queue_partition_key for job in found if job.queue_partition_key},
            {job.executor_id for job in found if job.executor_id and job.status == "PENDING"},
        )

    def take_over(self, worker: str) -> None:
        DBOS.recover_workflows([worker])

    def cancel_stalled(self) -> None:
        """Cancels jobs that we claimed but were not running, at both this call and the last.

        DBOS claims a job and then starts it. An outage between the two would block the route.
        """
        ours = DBOS.list_workflows(status="PENDING", executor_id=self._worker)
        before, self._idle = self._idle, {w.workflow_id for w in ours} - self._running
        for workflow in before & self._idle:
            DBOS.cancel_workflow(workflow)

    def prune(self) -> None:
        """Deletes old finished workflows. The `runs` table keeps the history."""
        before = (now() - KEEP_FINISHED).isoformat()
        while old := DBOS.list_workflows(status=_FINISHED, end_time=before, limit=PRUNE_BATCH):
            DBOS.delete_workflows([workflow.workflow_id for workflow in old])
