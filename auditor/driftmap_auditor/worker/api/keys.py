"""Lets through only requests that bear one of `worker.api_keys`."""

import hashlib
import hmac
from collections.abc import Callable, Mapping

from starlette.types import ASGIApp, Receive, Scope, Send

from driftmap_auditor.worker.api.errors import error_response
from driftmap_auditor.worker.config import Config


class KeyCheck:
    """Leaves the key's name, and the config that it was checked under, in the request's state."""

    def __init__(self, app: ASGIApp, config: Callable[[], Config]) -> None:
        self._app = app
        self._config = config

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        config, app = self._config(), self._app
        if not (keys := config.settings.worker.api_keys):
            app = error_response(404, "the management API is off; set `worker.api_keys`")
        elif name := _key_name(dict(scope["headers"]).get(b"authorization", b""), keys):
            scope["state"] = {"key_name": name, "config": config}
        else:
            app = error_response(401, "send one of `worker.api_keys` as a bearer token")
        await app(scope, receive, send)


def _key_name(authorization: bytes, keys: Mapping[str, str]) -> str | None:
    scheme, _, token = authorization.partition(b" ")
    # Digests are all one length, and every one is compared, so timing reveals nothing.
    presented = hashlib.sha256(token.strip()).digest()
    names = [
        name
        for name, key in keys.items()
        if hmac.compare_digest(hashlib.sha256(key.encode()).digest(), presented)
    ]
    return names[0] if names and scheme.lower() == b"bearer" else None
