"""Hand jobs to worker processes, and end one that takes too long."""

import asyncio
import pickle
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress

from fastapi import HTTPException

from gate.errors import GateError
from gate.serve.http.settings import LARGE_BYTES, Settings
from gate.serve.http.worker import SIZE_BYTES, Job, Order, Result, framed, health

# With -P, a file in the current folder cannot stand in for a module.
_COMMAND = (sys.executable, "-P", "-c", "from gate.serve.http.worker import main; main()")
_START_SECONDS = 300


def busy() -> HTTPException:
    return HTTPException(503, "the server has all the work it can take; try again shortly", {"Retry-After": "1"})


class Pool:
    """Workers start when they are first needed. The one that worked last goes first, since its caches are warm."""

    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self._settings, self._notify = settings, notify
        self._idle: list[Process] = []
        self._any = asyncio.Semaphore(settings.workers)
        self._large = asyncio.Semaphore(max(1, settings.workers - 1))
        self._seen: set[str] = set()
        self._told: set[str] = set()
        self._fault: str | None = None

    async def open(self) -> None:
        """Start two workers, so that the first large file does not make the next request wait for one.

        A policy or store that is broken from the start is an error.
        """
        for _ in range(min(2, self._settings.workers)):
            try:
                worker, result = await self._start()
            except HTTPException:
                raise GateError("a worker did not start; `gate doctor` may show why") from None
            self._idle.append(worker)
            if result.fault:
                raise GateError(result.fault)

    async def run(
        self, job: Job, body: Sequence[bytes] = (), has_left: Callable[[], Awaitable[bool]] | None = None
    ) -> Result:
        """A large job is dropped if its client `has_left`: the page gives one up at each change of reader."""
        is_large = sum(map(len, body)) > LARGE_BYTES
        with ExitStack() as turn:
            for limit in (self._large, self._any) if is_large else (self._any,):
                if is_large and has_left:
                    await has_left()  # the server stops listening after a large body, until it is asked for more
                await self._wait_for(limit)
                turn.callback(limit.release)
            if is_large and has_left and await has_left():
                raise HTTPException(400, "the client has left")
            self._idle = [worker for worker in self._idle if worker.returncode is None]
            worker = self._idle.pop() if self._idle else (await self._start())[0]
            result = await self._ask(worker, job, body, self._settings.seconds)
            self._idle.append(worker)
        # A fault is told once, and again only if all has been well in between.
        if result.fault and result.fault != self._fault:
            self._notify(f"error: {result.fault}")
        if result.fault or result.status == 200:
            self._fault = result.fault
        return result

    async def close(self) -> None:
        """An idle worker is left to end by itself, so that it closes its stores."""
        for worker in self._idle:
            assert worker.stdin
            worker.stdin.close()
        for worker in self._idle:
            await worker.wait()
        self._idle.clear()

    async def _wait_for(self, limit: asyncio.Semaphore) -> None:
        try:
            async with asyncio.timeout(self._settings.seconds if limit.locked() else None):
                await limit.acquire()
        except TimeoutError:
            raise busy() from None

    async def _start(self) -> tuple[Process, Result]:
        """Loading a large policy or a model is not counted against a request's time."""
        # A parser's warning may quote the draft, so nobody hears a worker.
        worker = await asyncio.create_subprocess_exec(*_COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        return worker, await self._ask(worker, health, (), _START_SECONDS)

    async def _ask(self, worker: Process, job: Job, body: Sequence[bytes], seconds: int) -> Result:
        order = Order(job, sum(map(len, body)), self._settings.policy, self._settings.defaults, seconds, self._seen)
        try:
            async with asyncio.timeout(seconds):
                result = await _exchange(worker, order, body)
        except BaseException as error:
            await _end(worker)
            if isinstance(error, TimeoutError):
                raise HTTPException(504, f"the check took over {seconds} seconds; send less at a time") from None
            if isinstance(error, EOFError | OSError):
                raise HTTPException(500, "the check crashed or ran out of memory; send less at a time") from None
            raise
        self._seen |= result.seen
        for notice in result.notices - self._told:  # every worker loads the policy, and would say the same
            self._told.add(notice)
            self._notify(notice)
        return result


async def _exchange(worker: Process, order: Order, body: Sequence[bytes]) -> Result:
    assert worker.stdin and worker.stdout
    first, *rest = body or [b""]
    for piece in (framed(order) + first, *rest):
        worker.stdin.write(piece)
        await worker.stdin.drain()
    size = int.from_bytes(await worker.stdout.readexactly(SIZE_BYTES))
    result: Result = pickle.loads(await worker.stdout.readexactly(size))
    return result


async def _end(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.communicate()
