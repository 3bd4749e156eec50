"""Every error's body, and the exceptions that become one."""

import logging
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from driftmap_core.errors import ConfigError
from driftmap_core.store import StoreUnavailableError

MEANINGS = {
    401: "The key is missing or wrong.",
    404: "There is no such route, run or alert.",
    409: "The action does not apply in the present state.",
    422: "A parameter or the body is invalid.",
    503: "The database is unavailable.",
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "10"}}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": MEANINGS[status]} for status in statuses}


def error_response(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status, _HEADERS.get(status))


async def _http_error(_: Request, error: HTTPException) -> Response:
    response = error_response(error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    return error_response(422, "; ".join(causes))


async def _conflict(_: Request, error: ConfigError) -> Response:
    return error_response(409, str(error))


async def _unavailable(_: Request, error: StoreUnavailableError) -> Response:
    log.warning("A request to the API failed: %s", error)
    return error_response(503, "the database is unavailable; the worker's log says why")


async def _fault(*_: object) -> Response:
    return error_response(500, "driftmap met a fault of its own, which the worker's log shows")


HANDLERS: dict[Any, Any] = {
    HTTPException: _http_error,
    RequestValidationError: _invalid,
    ConfigError: _conflict,
    StoreUnavailableError: _unavailable,
    Exception: _fault,
}
