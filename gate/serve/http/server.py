"""Run the application on a socket until a signal ends it."""

import asyncio
import signal
import socket
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException
from uvicorn.protocols.http.h11_impl import H11Protocol

from gate.serve.http.app import refusal
from gate.serve.http.service import Service, busy
from gate.serve.http.settings import MAX_CONNECTIONS


class _Connection(H11Protocol):
    """uvicorn's own refuses in plain text, and waits for ever for a client to send its headers or take its answer."""

    _patience: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._wait_for_client()
        if len(self.connections) > MAX_CONNECTIONS:
            self._refuse(busy())

    def on_response_complete(self) -> None:
        self._wait_for_client()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._patience:
            self._patience.cancel()
        super().connection_lost(exc)

    def send_400_response(self, msg: str) -> None:
        if self.cycle and self.cycle.response_started and self.cycle.more_body:  # it has been refused already
            self.transport.close()
        else:
            self._refuse(HTTPException(400, "the request is not valid HTTP, or its headers are too long"))

    def _wait_for_client(self) -> None:
        if self._patience:
            self._patience.cancel()
        self._patience = self.loop.call_later(self.timeout_keep_alive, self._give_up)

    def _give_up(self) -> None:
        is_in_hand = self.cycle and not self.cycle.response_complete  # then it has deadlines of its own
        if is_in_hand and not self.flow.write_paused:
            self._wait_for_client()
        else:
            self.transport.abort()

    def _refuse(self, error: HTTPException) -> None:
        answer, status = refusal(error), HTTPStatus(error.status_code)
        head = [f"HTTP/1.1 {status.value} {status.phrase}".encode(), *map(b": ".join, answer.raw_headers)]
        self.transport.write(b"\r\n".join([*head, b"connection: close", b"", bytes(answer.body)]))
        self.transport.close()


def run(app: FastAPI, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    service: Service = app.state.service
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="off",
        log_level="critical",  # a path or a query may hold a draft
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=service.settings.seconds,
    )
    server = uvicorn.Server(config)

    async def serve() -> None:
        try:
            await service.open()
            for name in (signal.SIGINT, signal.SIGTERM):  # uvicorn finishes its work, then signals the earlier handler
                signal.signal(name, server.handle_exit)
            on_ready()
            await server.serve([listener])
        finally:
            await service.pool.close()

    asyncio.run(serve())
