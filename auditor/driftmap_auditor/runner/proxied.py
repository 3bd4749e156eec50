"""Many probes at once, saved as they come."""

import asyncio
import threading
from collections.abc import Iterator, Sequence

from driftmap_auditor.probes import Probe, Reply
from driftmap_auditor.runner.bot import Brief, Endpoint, Save, StoppedError
from driftmap_auditor.runner.client import Client
from driftmap_auditor.runner.delivery import check_delivery

MAX_UNSAVED = 160  # asked and not yet stored: the most that a crash makes us ask again
MAX_ERRORS_IN_A_ROW = 16
SAVE_EVERY = 0.04  # seconds


class ProxiedBot:
    """The bot behind a route. Setting `interrupt` acts as Ctrl-C does, from any thread."""

    def __init__(
        self, endpoint: Endpoint, brief: Brief, interrupt: threading.Event | None = None
    ) -> None:
        self._client = Client(endpoint, brief)
        self._brief = brief
        self._interrupt = interrupt or threading.Event()

    @property
    def calls(self) -> int:
        return self._client.calls

    def check_delivery(self) -> None:
        async def check() -> None:
            async with self._client:
                await check_delivery(self._client.ask, self._brief.inject)

        asyncio.run(check())

    def ask(self, probes: Sequence[Probe], save: Save) -> None:
        asking = _Asking(self._client, save, self._interrupt)
        asyncio.run(asking.run(iter(probes), self._brief.options.concurrency))
        if self._interrupt.is_set():
            raise KeyboardInterrupt


class _Asking:
    def __init__(self, client: Client, save: Save, interrupt: threading.Event) -> None:
        self.client = client
        self.save = save
        self.interrupt = interrupt
        self.room = asyncio.Semaphore(MAX_UNSAVED)
        self.unsaved: list[tuple[Probe, Reply]] = []
        # Held back until a later probe succeeds: an outage must not use up the probes it fails.
        self.errors: list[tuple[Probe, Reply]] = []

    async def run(self, probes: Iterator[Probe], concurrency: int) -> None:
        async with self.client:
            askers = [asyncio.create_task(self.work(probes)) for _ in range(concurrency)]
            done = asyncio.gather(*askers)
            try:
                while not done.done() and not self.interrupt.is_set():
                    await asyncio.wait([done], timeout=SAVE_EVERY)
                    await self.flush()
                if done.done():
                    done.result()
                    self.unsaved += self.errors
            finally:
                for asker in askers:
                    asker.cancel()
                await asyncio.gather(done, *askers, return_exceptions=True)
                await self.flush()

    async def work(self, probes: Iterator[Probe]) -> None:
        for probe in probes:
            await self.room.acquire()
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
            self.room.release()
