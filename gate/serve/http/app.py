"""The application: its routes, and what holds for every request whatever its route."""

import time
from collections.abc import Callable

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gate.errors import GateError, unforeseen
from gate.report import error_object
from gate.serve.http import description, routes
from gate.serve.http.access import require_own_site
from gate.serve.http.service import Service
from gate.serve.http.settings import Settings

_EVERY_ANSWER = {b"cache-control": b"no-store", b"x-content-type-options": b"nosniff"}


def create_app(settings: Settings, notify: Callable[[str], None]) -> FastAPI:
    """`notify` is told what whoever runs the server must know. It is never told any part of a request."""
    service = Service(settings, notify)

    app = FastAPI(
        docs_url=None,  # FastAPI's own pages load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    vars(app)["openapi"] = lambda: description.describe(has_token=settings.token is not None)
    app.state.service = service
    app.include_router(routes.router)
    app.add_exception_handler(HTTPException, _refused)
    app.add_exception_handler(RequestValidationError, _refused)
    app.add_middleware(_Front, service=service)
    return app


class _Front:
    """Turns other sites away, and lets no exception reach the server's log, since it may quote the draft."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status, began = 0, time.monotonic()

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                own = dict(message["headers"])
                message["headers"] = [*message["headers"], *(it for it in _EVERY_ANSWER.items() if it[0] not in own)]
            await send(message)

        try:
            require_own_site(Headers(scope=scope), self._service.settings)
            await self._app(scope, receive, sending)
        except Exception as error:
            if not isinstance(error, HTTPException):
                self._service.notify(f"error: a request failed: {unforeseen(error)}")
            if not status:
                await refusal(error)(scope, receive, sending)
        self._service.metrics.count_request(scope, status, time.monotonic() - began)


async def _refused(_: Request, error: Exception) -> Response:
    return refusal(error)


def refusal(error: Exception) -> Response:
    if isinstance(error, RequestValidationError):  # its own words repeat the input
        error = HTTPException(422, "a parameter is missing or has no meaning; see /openapi.json")
    if not isinstance(error, HTTPException):
        error = HTTPException(500, f"the request could not be answered: {unforeseen(error)}")
    return JSONResponse(error_object(GateError(error.detail), None), error.status_code, error.headers)
