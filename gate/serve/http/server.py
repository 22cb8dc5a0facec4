"""Run the application on a socket until a signal ends it."""

import signal
import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI


class _Server(uvicorn.Server):
    on_ready: Callable[[], None]

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.on_ready()


def run(app: FastAPI, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    # A path or a query may hold a draft, so uvicorn logs nothing.
    config = uvicorn.Config(app, log_level="critical", access_log=False, server_header=False, ws="none")
    server = _Server(config)
    server.on_ready = on_ready
    for name in (signal.SIGINT, signal.SIGTERM):  # uvicorn finishes its work, then signals the earlier handler
        signal.signal(name, server.handle_exit)
    server.run([listener])
