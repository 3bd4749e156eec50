"""One POST of JSON."""

import asyncio
from collections.abc import Mapping

import aiohttp

from driftmap_auditor.alerts.channels.failure import TIMEOUT, Failure

MAX_READ_BYTES = 1000  # of an error
REJECTIONS = (400, 413, 422)  # of the message itself; after any other status, a retry may succeed


def post(url: str, body: bytes, headers: Mapping[str, str] | None = None) -> Failure | None:
    try:
        status, said = asyncio.run(_post(url, body, headers or {}))
    except TimeoutError:
        return Failure(f"the receiver did not answer within {TIMEOUT} seconds")
    except (aiohttp.ClientError, ValueError) as error:
        return Failure(f"the receiver cannot be reached ({type(error).__name__})")
    if 200 <= status < 300:
        return None
    return Failure(f"the receiver answered with status {status}", status in REJECTIONS, said)


async def _post(url: str, body: bytes, headers: Mapping[str, str]) -> tuple[int, str]:
    headers = {"Content-Type": "application/json", "User-Agent": "driftmap", **headers}
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT), trust_env=True) as session,
        # A redirect would turn the POST into a GET, which could succeed with nothing delivered.
        session.post(url, data=body, headers=headers, allow_redirects=False) as response,
    ):
        said = await response.content.read(MAX_READ_BYTES) if response.status >= 400 else b""
        return response.status, said.decode(errors="replace")
