"""The child process: builds the upstream for each request that it is handed, and calls it."""

import asyncio
import logging
import signal
import socket
import sys
from contextlib import suppress

import uvloop

from driftmap_core.logs import configure_logging
from driftmap_policies.errors import HttpError
from driftmap_policies.payload import CHUNK_BYTES, Payload
from driftmap_proxy.apis import APIS
from driftmap_proxy.upstreams.base import UpstreamRequest, internal_error
from driftmap_proxy.upstreams.offload.channel import (
    Call,
    Channel,
    Failure,
    Head,
    KeepSession,
    TakeSession,
)

log = logging.getLogger(__package__)


class _ProxySessions:
    """The sessions that the proxy keeps."""

    def __init__(self, channel: Channel) -> None:
        self.answers: asyncio.Queue[str | None] = asyncio.Queue()
        self._channel = channel

    async def take(self, key: bytes) -> str | None:
        self._channel.send(TakeSession(key))
        return await self.answers.get()

    def keep(self, key: bytes, session_id: str) -> None:
        self._channel.send(KeepSession(key, session_id))


async def _serve(end: socket.socket) -> None:
    """Runs until the proxy closes its end, which cancels a request that is unfinished."""
    channel = await Channel.open(end)
    sessions, body = _ProxySessions(channel), Payload(lambda: asyncio.sleep(0))
    with suppress(EOFError, OSError):
        call: Call = await channel.receive()
        body.pieces = [await channel.reader.readexactly(call.body_size)]
        answering = asyncio.create_task(_answer(channel, call, body, sessions))
        try:
            while True:
                sessions.answers.put_nowait(await channel.receive())
        finally:
            answering.cancel()
    channel.abort()


async def _answer(channel: Channel, call: Call, body: Payload, sessions: _ProxySessions) -> None:
    request = UpstreamRequest(api=APIS[call.request["path"]], body=body, **call.request)
    try:
        reply = await call.blueprint.build(sessions).send(request)
        body.release()
        try:
            channel.send(Head(reply.status, reply.headers, reply.framed))
            while data := await reply.read():
                for start in range(0, len(data), CHUNK_BYTES):
                    channel.send(data[start : start + CHUNK_BYTES])
                    with suppress(OSError):  # this task is about to be cancelled
                        await channel.writer.drain()
            channel.send(b"")
        finally:
            reply.close()
    except HttpError as error:
        channel.send(Failure.of(error))
    except Exception:
        log.exception("A request failed through a fault of ours.")
        channel.send(Failure.of(internal_error()))


async def _accept(control: socket.socket) -> None:
    tasks: set[asyncio.Task[None]] = set()
    while handed := (await asyncio.to_thread(socket.recv_fds, control, 1, 1))[1]:
        tasks.add(task := asyncio.create_task(_serve(socket.socket(fileno=handed[0]))))
        task.add_done_callback(tasks.discard)


if __name__ == "__main__":
    # A service manager signals every process at once, and open requests must still finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    configure_logging("warning")
    uvloop.run(_accept(socket.socket(fileno=sys.stdin.fileno())))
