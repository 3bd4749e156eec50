"""Asks probes concurrently, and saves the replies in batches as they arrive."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import uvloop

from driftmap_auditor.ask import delivery
from driftmap_auditor.ask.bot import Endpoint, Save, StoppedError
from driftmap_auditor.ask.client import DIAGNOSE_HEADER, Client
from driftmap_auditor.ask.connections import CallError
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.model.runs import RunOptions
from driftmap_core.providers.events import parse_json

T = TypeVar("T")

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

    @property
    def streamed(self) -> bool:
        """Whether the last reply came as a stream."""
        return bool(self._client.last_response and self._client.last_response.streamed)

    @property
    def rejected(self) -> bool:
        """Whether the upstream answered the last call, with a fault in neither key nor quota."""
        response, call = self._client.last_response, self._client.last_call
        if not response or (response.proxy_error and response.status != 400):
            return False
        return response.status not in (401, 402, 429) and not (call and call[1].error is None)

    def check_delivery(self) -> str | None:
        if self._run_options.system_in_message:  # so the bot has no system message to throw away
            self.check_reachable()
        else:
            self._run(lambda: delivery.check_delivery(self._client.ask, self._run_options.inject))
        if self._run_options.prefilled and not self.continues_prefill():
            return delivery.NOT_PREFILLED
        return None

    def continues_prefill(self) -> bool:
        return self._run(lambda: delivery.continues_prefill(self._client.ask))

    def exchange(self, country: str | None) -> dict[str, Any] | None:
        """The proxy's report of one call to a bot with an API of its own. None if it made none."""
        probe = replace(delivery.GREETING, country=country)
        with suppress(CallError):
            response = self._run(lambda: self._client.post(probe, {DIAGNOSE_HEADER: "1"}))
            return parse_json(response.body) if response.status == 200 else None
        return None

    def check_reachable(self) -> None:
        """Raises `StoppedError` unless the upstream answers at all."""
        self._run(lambda: delivery.check_reachable(self._client.ask))

    def ask(self, probes: Sequence[Probe], save: Save) -> None:
        concurrency = self._run_options.options.concurrency
        self._run(lambda: _ProbeRunner(self._client, save).run(iter(probes), concurrency))

    def _run(self, work: Callable[[], Awaitable[T]]) -> T:
        async def cancel_on_interrupt(task: asyncio.Task[T]) -> None:
            while not self._interrupt.is_set():  # noqa: ASYNC110 (another thread sets it)
                await asyncio.sleep(SAVE_EVERY)
            task.cancel()

        async def connected() -> T:
            async with self._client:
                return await work()

        async def interruptible() -> T:
            task = asyncio.create_task(connected())
            watcher = asyncio.create_task(cancel_on_interrupt(task))
            try:
                return await task
            finally:
                watcher.cancel()

        try:
            return uvloop.run(interruptible())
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
