"""Asks probes concurrently, and saves the replies in batches as they arrive."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence

from driftmap_auditor.ask import delivery
from driftmap_auditor.ask.bot import Endpoint, Save, StoppedError
from driftmap_auditor.ask.client import Client
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.model.runs import RunOptions

MAX_UNSAVED = 160  # asked and not yet stored: the most that a crash makes us ask again
MAX_ERRORS_IN_A_ROW = 16
SAVE_EVERY = 0.04  # seconds


class ProxiedBot:
    """The bot behind a route. Setting `interrupt` acts as Ctrl-C does, from any thread."""

    def __init__(
        self, endpoint: Endpoint, run_options: RunOptions, interrupt: threading.Event | None = None
    ) -> None:
        self._client = Client(endpoint, run_options)
        self._run_options = run_options
        self._interrupt = interrupt or threading.Event()

    @property
    def calls(self) -> int:
        return self._client.calls

    @property
    def last_call(self) -> tuple[Probe, Reply] | None:
        return self._client.last_call

    def check_delivery(self) -> None:
        self._run(lambda: delivery.check_delivery(self._client.ask, self._run_options.inject))

    def check_reachable(self) -> None:
        """Raises `StoppedError` unless the upstream answers at all."""
        self._run(lambda: delivery.check_reachable(self._client.ask))

    def ask(self, probes: Sequence[Probe], save: Save) -> None:
        concurrency = self._run_options.options.concurrency
        self._run(lambda: _ProbeRunner(self._client, save).run(iter(probes), concurrency))

    def _run(self, work: Callable[[], Awaitable[None]]) -> None:
        async def cancel_on_interrupt(task: asyncio.Task[None]) -> None:
            while not self._interrupt.is_set():  # noqa: ASYNC110 (another thread sets it)
                await asyncio.sleep(SAVE_EVERY)
            task.cancel()

        async def connected() -> None:
            async with self._client:
                await work()

        async def interruptible() -> None:
            task = asyncio.create_task(connected())
            watcher = asyncio.create_task(cancel_on_interrupt(task))
            try:
                await task
            finally:
                watcher.cancel()

        try:
            asyncio.run(interruptible())
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None


class _ProbeRunner:
    def __init__(self, client: Client, save: Save) -> None:
        self.client = client
        self.save = save
        self.unsaved_slots = asyncio.Semaphore(MAX_UNSAVED)
        self.unsaved: list[tuple[Probe, Reply]] = []
        # Saved only once a later probe succeeds, so probes that an outage failed are asked again.
        self.errors: list[tuple[Probe, Reply]] = []

    async def run(self, probes: Iterator[Probe], concurrency: int) -> None:
        workers = [asyncio.create_task(self.work(probes)) for _ in range(concurrency)]
        done = asyncio.gather(*workers)
        try:
            while not done.done():
                await asyncio.wait([done], timeout=SAVE_EVERY)
                await self.flush()
            done.result()
            self.unsaved += self.errors
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(done, *workers, return_exceptions=True)
            await self.flush()

    async def work(self, probes: Iterator[Probe]) -> None:
        for probe in probes:
            await self.unsaved_slots.acquire()
            reply = await self.client.ask(probe)
            if reply.error is None:
                self.unsaved += [*self.errors, (probe, reply)]
                self.errors.clear()
                continue
            self.errors.append((probe, reply))
            if len(self.errors) >= MAX_ERRORS_IN_A_ROW:
                raise StoppedError(reply.error)

    async def flush(self) -> None:
        batch, self.unsaved = self.unsaved, []
        if batch:
            # Shielded, since Ctrl-C must not drop a batch that has yet to reach its thread.
            saving = asyncio.ensure_future(asyncio.to_thread(self.save, batch))
            try:
                await asyncio.shield(saving)
            finally:
                await asyncio.wait([saving])
        for _ in batch:
            self.unsaved_slots.release()
