"""The proxy's side: starts the child, and hands it the requests that would hold up the loop."""

import logging
import socket
import subprocess
import sys
from dataclasses import fields
from functools import partial
from typing import Any

from driftmap_policies.errors import RETRY_SOON, ErrorCode, HttpError
from driftmap_policies.payload import Payload
from driftmap_proxy.upstreams.base import UpstreamReply, UpstreamRequest, internal_error
from driftmap_proxy.upstreams.blueprint import Blueprint
from driftmap_proxy.upstreams.http.sessions import SessionStore
from driftmap_proxy.upstreams.offload.channel import (
    Call,
    Channel,
    Failure,
    KeepSession,
    TakeSession,
)

log = logging.getLogger(__name__)

# A body within both limits is decoded on the loop. litellm's time follows the number of messages.
MAX_INLINE_BYTES = 256 * 1024
MAX_INLINE_OBJECTS = 500
_SENT_FIELDS = [one.name for one in fields(UpstreamRequest) if one.name not in ("api", "body")]


class ChildProcess:
    """Started by the first request that needs it, and again if it has died.

    Its standard input carries a socket for each request. It exits when that input ends.
    """

    def __init__(self) -> None:
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    async def connect(self) -> Channel:
        """Raises a 503 if the child cannot be started, or is far behind."""
        try:
            control = self._control()
            ours, theirs = socket.socketpair()
            with ours, theirs:
                socket.send_fds(control, [b"."], [theirs.fileno()])
                end = ours.dup()
        except OSError as error:
            log.warning("The process for large requests cannot take one: %s", error.strerror)
            message = "The proxy cannot take another large request now."
            raise HttpError(ErrorCode.OVERLOADED, message, headers=RETRY_SOON) from error
        return await Channel.open(end)

    def close(self) -> None:
        if self._running:
            (process, control), self._running = self._running, None
            control.close()
            process.kill()
            process.wait()

    def _control(self) -> socket.socket:
        if self._running and (code := self._running[0].poll()) is not None:
            log.error("The process for large requests died.", extra={"exit_code": code})
            self.close()
        if not self._running:
            ours, theirs = socket.socketpair()
            with theirs:
                command = [sys.executable, "-Pm", f"{__package__}.child"]
                process = subprocess.Popen(  # in its own group, so Ctrl-C goes to the proxy alone
                    command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, process_group=0
                )
            ours.setblocking(False)
            self._running = process, ours
        return self._running[1]


class OffloadingUpstream:
    """Raises `ConfigError`."""

    def __init__(self, blueprint: Blueprint, sessions: SessionStore, child: ChildProcess) -> None:
        self._blueprint = blueprint
        self._inline = blueprint.build(sessions)
        self._sessions = sessions
        self._child = child
        self.replaced_headers = self._inline.replaced_headers

    def prepare(self) -> None:
        self._inline.prepare()

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        if not (self._blueprint.decodes(request) and _is_large(request.body)):
            return await self._inline.send(request)
        channel = await self._child.connect()
        try:
            await self._send_call(channel, request)
            head = await self._receive(channel)
        except BaseException:
            channel.abort()
            raise
        read = partial(self._receive, channel)
        return UpstreamReply(head.status, head.headers, read, channel.abort, head.framed)

    async def _send_call(self, channel: Channel, request: UpstreamRequest) -> None:
        body, sent = request.body, {name: getattr(request, name) for name in _SENT_FIELDS}
        channel.send(Call(self._blueprint, sent, body.size))
        try:
            for chunk in body.chunks():
                await body.pause()
                channel.write(chunk)
                await channel.writer.drain()
        except OSError as error:
            raise _child_lost() from error
        body.pieces = []  # its share of the budget now stands for the child's copy

    async def _receive(self, channel: Channel) -> Any:
        """The reply's head, and then each of its chunks."""
        while True:
            try:
                message = await channel.receive()
            except (EOFError, OSError) as error:
                raise _child_lost() from error
            match message:
                case TakeSession(key):
                    channel.send(await self._sessions.take(key))
                case KeepSession(key, session_id):
                    self._sessions.keep(key, session_id)
                case Failure(code, text, param, headers):
                    raise HttpError(code, text, param=param, headers=headers)
                case _:
                    return message


def _is_large(body: Payload) -> bool:
    return body.size > MAX_INLINE_BYTES or body.joined().count(b"{") > MAX_INLINE_OBJECTS


def _child_lost() -> HttpError:
    log.error("The process for large requests stopped during one.")
    return internal_error()
