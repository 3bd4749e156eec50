"""Identifies the caller from the keys in a request's headers."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2s

from driftmap_policies.asgi import Header
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.headers import CREDENTIALS

KEY_HEADER = b"x-driftmap-key"


@dataclass(frozen=True, slots=True)
class Caller:
    name: str = ""
    routes: frozenset[str] | None = None
    rpm: int | None = None
    probe: bool = False

    def may_use(self, route: str) -> bool:
        return self.routes is None or route in self.routes


ANYONE = Caller()
AUDITOR = Caller(probe=True)


class Keyring:
    def __init__(self, callers: Mapping[str, Caller], *, required: bool) -> None:
        """`callers` is by secret. Unless a key is `required`, a request may come with none."""
        self._salt = os.urandom(blake2s.SALT_SIZE)
        self._callers = {
            blake2s(secret.encode(), salt=self._salt).digest(): caller
            for secret, caller in callers.items()
        }
        self._required = required

    def identify(self, headers: Iterable[Header]) -> tuple[Caller, list[bytes]]:
        """The caller, and the names of the headers that hold a key of ours. Raises a 401."""
        caller, named, key_headers = None, None, []
        for name, value in headers:
            if name == KEY_HEADER:
                named = self._find(value)
                if named is None and value:
                    raise _unauthorized("The key in X-Driftmap-Key is not one of this proxy's.")
            elif name in CREDENTIALS and (found := self._find(value)):
                caller = caller or found
                key_headers.append(name)
        caller = named or caller
        if caller is None and self._required:
            raise _unauthorized(
                "Send a key of this proxy's, as a bearer token or in X-Driftmap-Key."
            )
        return caller or ANYONE, key_headers

    def _find(self, value: bytes) -> Caller | None:
        # Only salted digests are compared, so timing reveals nothing of a key.
        secret = value[7:].strip() if value[:7].lower() == b"bearer " else value
        return self._callers.get(blake2s(secret, salt=self._salt).digest())


def _unauthorized(message: str) -> HttpError:
    return HttpError(ErrorCode.INVALID_API_KEY, message, headers=[(b"www-authenticate", b"Bearer")])
