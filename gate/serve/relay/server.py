"""Listen, and stop in good order."""

import asyncio
import logging
import signal
import socket
from collections.abc import Callable
from typing import Any

from gate.errors import unforeseen
from gate.serve.relay import limits
from gate.serve.relay.connection import Connection
from gate.serve.relay.session import Session
from gate.serve.relay.shared import Settings, Shared
from gate.serve.relay.workers import Workers


async def serve(listener: socket.socket, settings: Settings, notify: Callable[[str], None], greeting: str) -> None:
    """Run until SIGTERM or Ctrl-C, and then finish the messages in hand. A second signal does not wait for them."""
    loop = asyncio.get_running_loop()
    _silence_libraries(loop, notify)
    shared = Shared(settings, Workers(settings.policy, notify), notify)
    sessions: set[Connection] = set()
    signalled = asyncio.Event()
    try:
        await shared.workers.start()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(signalled.set))
        server = await loop.create_server(lambda: Session(shared, sessions), sock=listener, backlog=limits.CONNECTIONS)
        notify(greeting)
        await signalled.wait()

        signalled.clear()
        server.close()
        shared.is_stopping = True
        notify("stopping, once the messages in hand are finished")
        for session in sessions:
            session.wind_up()
        deadline = loop.time() + limits.SHUTDOWN_SECONDS
        while sessions and not signalled.is_set() and loop.time() < deadline:
            await asyncio.sleep(0.05)
        for session in sessions:
            session.hang_up("421 4.3.2 gate: the relay has stopped; try again later")
        while sessions:
            await asyncio.sleep(0.01)
    finally:
        await shared.workers.pool.close()


def _silence_libraries(loop: asyncio.AbstractEventLoop, notify: Callable[[str], None]) -> None:
    """aiosmtpd logs the lines that it reads, and asyncio the exceptions that hold them."""
    for name in ("mail.log", "asyncio"):
        logging.getLogger(name).disabled = True

    def report(_: object, context: dict[str, Any]) -> None:
        error = context.get("exception")
        if isinstance(error, Exception) and not isinstance(error, OSError):  # a client may vanish at any time
            notify(unforeseen(error))

    loop.set_exception_handler(report)
