"""The server on `worker.listen`: `/healthz`, `/readyz`, `/metrics` and the management API."""

import socket
import threading
from collections.abc import Callable

import uvicorn
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from driftmap_auditor.worker.api import PREFIX


def monitoring_app(
    metrics: Callable[[], bytes], ready: Callable[[], bool], api: ASGIApp
) -> Starlette:
    async def healthz(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def readyz(_: Request) -> Response:
        if ready():
            return PlainTextResponse("ok\n")
        return PlainTextResponse("the database is unavailable\n", 503)

    def scrape(_: Request) -> Response:
        return Response(metrics(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def not_found(*_: object) -> Response:
        return PlainTextResponse(
            f"the worker serves /healthz, /readyz, /metrics and {PREFIX}/\n", 404
        )

    routes = [Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", scrape)]
    app = Starlette(routes=routes, exception_handlers={404: not_found})
    app.routes.append(Route(f"{PREFIX}/{{path:path}}", api))
    return app


def serve(listener: socket.socket, app: ASGIApp) -> uvicorn.Server:
    """Serves from a daemon thread."""
    config = uvicorn.Config(
        app, log_config=None, access_log=False, lifespan="off", ws="none", server_header=False
    )
    server = uvicorn.Server(config)
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    return server
