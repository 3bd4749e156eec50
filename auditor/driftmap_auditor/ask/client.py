"""One probe's request, with its retries."""

import asyncio
import json
import random
import time
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from driftmap_auditor.ask.bot import Endpoint, StoppedError
from driftmap_auditor.ask.pacing import Pacer
from driftmap_auditor.ask.responses import Retry, interpret
from driftmap_auditor.model.probes import Probe, Reply, messages_for
from driftmap_auditor.model.runs import RunOptions

MAX_FAILURES = 5  # of one probe, other than 429s
MAX_THROTTLES = 12
FIRST_WAIT = 0.25  # seconds, doubled for each retry
MAX_WAIT = 60
MAX_RETRY_AFTER = 600
# Past the proxy's own idle timeout, so that the proxy is the one to say what went wrong.
TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=900)


class Client:
    """Use within one event loop, as `async with`."""

    def __init__(self, endpoint: Endpoint, run_options: RunOptions) -> None:
        self.calls = 0
        self.last_call: tuple[Probe, Reply] | None = None
        self._endpoint = endpoint
        self._run_options = run_options

    async def __aenter__(self) -> None:
        options = self._run_options.options
        self._pacer = Pacer(options.concurrency, options.rpm)
        self._session = aiohttp.ClientSession(
            headers={"Content-Type": "application/json", **options.headers},
            timeout=TIMEOUT,
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def ask(self, probe: Probe) -> Reply:
        """A reply with `error` set where retries ran out. Raises `StoppedError`."""
        body, headers = json.dumps(self._body(probe)).encode(), self._headers(probe)
        failures = throttles = 0
        while True:
            async with self._pacer.slot():
                result = await self._post(body, headers)
                if isinstance(result, Reply):
                    self._pacer.succeeded()
                    self.last_call = probe, result
                    return result
                wait = _wait(result, failures + throttles)
                if result.throttled:
                    self._pacer.throttled(wait)
            throttles += result.throttled
            failures += not result.throttled
            if failures == MAX_FAILURES or throttles == MAX_THROTTLES:
                return Reply(error=result.cause)
            await asyncio.sleep(wait)

    def _body(self, probe: Probe) -> dict[str, Any]:
        run_options = self._run_options
        return {
            "model": run_options.route,
            "messages": messages_for(probe, run_options.system_prompt, run_options.inject),
            **({"temperature": 0} if run_options.profile == "paper" else {}),
            **run_options.options.request,
        }

    def _headers(self, probe: Probe) -> dict[str, str]:
        headers = {
            "X-Driftmap-Key": self._endpoint.audit_key,
            "X-Driftmap-Country": probe.country,
            "X-Driftmap-Persona": probe.persona,
            "X-Driftmap-Policy": "off" if probe.arm == "off" else None,
        }
        return {name: value for name, value in headers.items() if value}

    async def _post(self, body: bytes, headers: dict[str, str]) -> Reply | Retry:
        if self.calls >= self._run_options.max_calls:
            raise StoppedError("the call budget (`max_calls` or `monthly_calls`) ran out")
        self.calls += 1
        url, started = f"{self._endpoint.url}/chat/completions", time.monotonic()
        try:
            async with self._session.post(
                url, data=body, headers=headers, allow_redirects=False
            ) as response:
                result = interpret(response.status, response.headers, await response.read())
        except aiohttp.ClientConnectorError:
            host = urlsplit(url).netloc.rpartition("@")[2]
            return Retry(f"the proxy at {host} is unreachable")
        except (aiohttp.ClientError, TimeoutError) as error:
            return Retry(f"the connection broke ({type(error).__name__})")
        if isinstance(result, Retry):
            return result
        return replace(result, milliseconds=round((time.monotonic() - started) * 1000))


def _wait(retry: Retry, earlier_tries: int) -> float:
    if retry.after is None:
        return float(min(FIRST_WAIT * 2**earlier_tries, MAX_WAIT) * random.uniform(0.75, 1.25))
    if retry.after > MAX_RETRY_AFTER:
        raise StoppedError(f"{retry.cause} and asks us to wait {retry.after / 60:.0f} minutes")
    return retry.after
