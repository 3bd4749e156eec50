"""One probe's request, with its retries."""

import asyncio
import json
import random
import time
from collections.abc import Mapping

from driftmap_auditor.ask.apis import PROBE_APIS
from driftmap_auditor.ask.bot import Endpoint, StoppedError
from driftmap_auditor.ask.connections import CallError, Connections
from driftmap_auditor.ask.pacing import Pacer
from driftmap_auditor.ask.replies import Response, Retry, interpret
from driftmap_auditor.ask.requests import optional_fields, request_body
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.model.runs import RunOptions

DIAGNOSE_HEADER = "X-Driftmap-Diagnose"
MAX_FAILURES = 5  # of one probe, other than 429s
MAX_THROTTLES = 12
FIRST_WAIT = 0.25  # seconds, doubled for each retry
MAX_WAIT = 60
MAX_RETRY_AFTER = 600


class Client:
    """Use within one event loop, as `async with`."""

    def __init__(self, endpoint: Endpoint, run_options: RunOptions) -> None:
        self.calls = 0
        self.last_call: tuple[Probe, Reply] | None = None
        self.last_response: Response | None = None
        self._endpoint = endpoint
        self._run_options = run_options
        self._optional_fields = optional_fields(run_options)

    async def __aenter__(self) -> None:
        options, api = self._run_options.options, self._run_options.api
        self._pacer = Pacer(options.concurrency, options.rpm)
        self._connections = Connections(
            f"{self._endpoint.url}/{api.path}",
            {"Content-Type": "application/json", **PROBE_APIS[api].HEADERS, **options.headers},
        )

    async def __aexit__(self, *_: object) -> None:
        self._connections.close()

    async def ask(self, probe: Probe) -> Reply:
        """A reply with `error` set where retries ran out. Raises `StoppedError`."""
        failures = throttles = 0
        while True:
            async with self._pacer:
                result = await self._try(probe)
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

    def _headers(self, probe: Probe) -> dict[str, str]:
        side = "rollout" if self._run_options.side == "rollout" else None
        headers = {
            "X-Driftmap-Key": self._endpoint.audit_key,
            "X-Driftmap-Country": probe.country,
            "X-Driftmap-Persona": probe.persona,
            "X-Driftmap-Policy": "off" if probe.arm == "off" else side,
        }
        return {name: value for name, value in headers.items() if value}

    async def post(self, probe: Probe, headers: Mapping[str, str] | None = None) -> Response:
        """One call. Raises `CallError` or `StoppedError`."""
        if self.calls >= self._run_options.max_calls:
            raise StoppedError("the call budget (`max_calls` or `monthly_calls`) ran out")
        self.calls += 1
        body = json.dumps(request_body(probe, self._run_options)).encode()
        self.last_response = await self._connections.post(
            body, {**self._headers(probe), **(headers or {})}
        )
        return self.last_response

    async def _try(self, probe: Probe) -> Reply | Retry:
        started = time.monotonic()
        try:
            response = await self.post(probe)
        except CallError as error:
            return Retry(str(error))
        milliseconds = round((time.monotonic() - started) * 1000)
        return interpret(response, self._run_options.api, self._optional_fields, milliseconds)


def _wait(retry: Retry, earlier_tries: int) -> float:
    if retry.after is None:
        return float(min(FIRST_WAIT * 2**earlier_tries, MAX_WAIT) * random.uniform(0.75, 1.25))
    if retry.after > MAX_RETRY_AFTER:
        raise StoppedError(f"{retry.cause} and asks us to wait {retry.after / 60:.0f} minutes")
    return retry.after
