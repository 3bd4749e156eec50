"""Puts the API together."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import FastAPI, Security
from fastapi.security import HTTPBearer
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from driftmap_auditor.worker.api import alerts, errors, routes, runs
from driftmap_auditor.worker.api.keys import KeyCheck
from driftmap_auditor.worker.config import Config
from driftmap_core.store import Store

PREFIX = "/api/v1"
MAX_BODY_BYTES = 64 * 1024


def management_api(
    store: Store, config: Callable[[], Config], writable: Callable[[], bool]
) -> FastAPI:
    app = FastAPI(
        title="driftmap",
        summary="The management API: routes, their audits and their alerts.",
        version=version("driftmap"),
        openapi_url=f"{PREFIX}/openapi.json",
        docs_url=None,  # these pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        # Only for the document. `KeyCheck` does the checking, before any body is read.
        dependencies=[Security(HTTPBearer(scheme_name="apiKey", auto_error=False))],
        responses=errors.documented(401, 422, 503),
        exception_handlers=errors.HANDLERS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store, app.state.writable = store, writable
    for part in (runs, routes, alerts):  # in this order, since a route's name may hold a slash
        app.include_router(part.router, prefix=PREFIX)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(KeyCheck, config=config)
    return app
