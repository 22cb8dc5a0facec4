"""The one way from a route to the checker: the token, the limits, a worker."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect

from gate.errors import GateError
from gate.serve.http.access import require_token
from gate.serve.http.metrics import Metrics
from gate.serve.http.settings import BODIES_IN_HAND, LARGE_BYTES, MAX_REQUESTS, Settings
from gate.serve.http.worker import Job, Result, Task, health, work
from gate.serve.pool import DIED, AbandonedError, Body, BusyError, Pool


class Service:
    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self.settings, self.notify = settings, notify
        self.pool: Pool[Task, Result] = Pool(
            work=work,
            warm_up=(health, settings.defaults),
            policy=settings.policy,
            notify=notify,
            workers=settings.workers,
            workers_for_large=max(1, settings.workers - 1),
            large_bytes=LARGE_BYTES,
            seconds=settings.seconds,
        )
        self.metrics = Metrics(lambda: self._requests)
        self._requests = self._bytes = 0
        self._fault: str | None = None

    async def open(self) -> None:
        """Start two workers, so that the first large file holds nobody up. A broken policy or store is an error."""
        for _ in range(min(2, self.settings.workers)):
            try:
                result = await self.pool.add_worker()
            except DIED:
                raise GateError("a worker did not start; `gate doctor` may show why") from None
            if result.fault:
                raise GateError(result.fault)

    async def answer(self, request: Request, job: Job) -> Response:
        """Run `job` on the request's body in a worker, and return its answer as JSON. A GET has an empty body."""
        return response_of(await self.run(request, job))

    async def run(self, request: Request, job: Job) -> Result:
        require_token(request, self.settings)
        with self._admitted() as body:
            if request.method == "POST":
                await self._receive(request, body)
            result = await self._ask(job, body, request.is_disconnected)
        self.metrics.count_check(request.scope, result)
        return result

    async def health(self) -> Result:
        with self._admitted():
            return await self._ask(health)

    async def _ask(self, job: Job, body: Body = (), has_left: Callable[[], Awaitable[bool]] | None = None) -> Result:
        settings = self.settings
        try:
            result = await self.pool.run((job, settings.defaults), body, has_left)
        except AbandonedError:  # the page gives a request up at each change of reader
            raise HTTPException(400, "the client has left") from None
        except BusyError:
            raise busy() from None
        except TimeoutError:
            raise HTTPException(504, f"the check took over {settings.seconds} seconds; send less at a time") from None
        except DIED:
            raise HTTPException(500, "the check crashed or ran out of memory; send less at a time") from None
        # A fault is told once, and again only if all has been well in between.
        if result.fault and result.fault != self._fault:
            self.notify(f"error: {result.fault}")
        if result.fault or result.status == 200:
            self._fault = result.fault
        return result

    @contextmanager
    def _admitted(self) -> Iterator[list[bytes]]:
        if self._requests >= MAX_REQUESTS:
            raise busy()
        body: list[bytes] = []
        self._requests += 1
        try:
            yield body
        finally:
            self._requests -= 1
            self._bytes -= sum(map(len, body))
            body.clear()  # an exception's traceback would keep it until the next collection

    async def _receive(self, request: Request, body: list[bytes]) -> None:
        """The pieces are never joined here, since copying a large body would hold up other requests."""
        headers, settings, size = request.headers, self.settings, 0
        # A form cannot send this type, and a script on another site cannot without asking first.
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "send JSON, with `Content-Type: application/json`")
        if headers.get("content-encoding", "identity").lower() != "identity":
            raise HTTPException(415, "send the body uncompressed")
        self._require_room(int(headers.get("content-length", 0)))
        try:
            async with asyncio.timeout(settings.seconds):
                async for piece in request.stream():
                    if piece:
                        body.append(piece)
                        self._bytes += len(piece)
                        self._require_room(size := size + len(piece))
        except TimeoutError:
            late = f"the request did not arrive within {settings.seconds} seconds"
            raise HTTPException(408, late, {"Connection": "close"}) from None
        except ClientDisconnect:
            raise HTTPException(400, "the request was cut short") from None

    def _require_room(self, size: int) -> None:
        if size > (most := self.settings.max_bytes):
            raise HTTPException(413, f"a request holds at most {most >> 20} MB; send its files one at a time")
        if self._bytes > BODIES_IN_HAND * most:
            raise busy()


def busy() -> HTTPException:
    return HTTPException(503, "the server has all the work it can take; try again shortly", {"Retry-After": "1"})


def response_of(result: Result) -> Response:
    return Response(result.content, result.status, media_type="application/json")


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service
