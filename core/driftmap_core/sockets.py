"""Helpers for server processes: binding a socket, and detecting that the parent has exited."""

import errno
import os
import socket
import threading
from collections.abc import Callable

from driftmap_core.errors import ConfigError
from driftmap_core.settings.values import Address


def bind(address: Address) -> socket.socket:
    """A socket that listens on the address; port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family, backlog=4096)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ConfigError(
                f"port {address.port} on {address.host} is already in use; "
                "stop the program that holds it, or change `listen` in the config"
            ) from None
        raise ConfigError(f"cannot listen on {address}: {error.strerror}") from None


def when_parent_exits(callback: Callable[[], object]) -> None:
    """Calls `callback` from a thread when standard input ends.

    A parent holds that pipe open for as long as it lives, so this notices even a `kill -9`.
    """

    def watch() -> None:
        while os.read(0, 4096):
            pass
        callback()

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
