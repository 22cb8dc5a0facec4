"""Hand jobs to worker processes, and end one that takes too long."""

import asyncio
import pickle
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress

from fastapi import HTTPException

from gate.serve.http.settings import LARGE_BYTES, Settings
from gate.serve.http.worker import SIZE_BYTES, Job, Order, Result, framed

# With -P, a file in the current folder cannot stand in for a module.
_COMMAND = (sys.executable, "-P", "-c", "from gate.serve.http.worker import main; main()")


def busy() -> HTTPException:
    return HTTPException(503, "the server has all the work it can take; try again shortly", {"Retry-After": "1"})


class Pool:
    """Workers start when they are first needed. The one that worked last goes first, since its caches are warm."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: list[Process] = []
        self._any = asyncio.Semaphore(settings.workers)
        self._large = asyncio.Semaphore(max(1, settings.workers - 1))
        self._seen: set[str] = set()

    async def run(self, job: Job, body: Sequence[bytes] = ()) -> Result:
        settings, size = self._settings, sum(map(len, body))
        async with AsyncExitStack() as turn:
            for limit in (self._large, self._any) if size > LARGE_BYTES else (self._any,):
                await self._wait_for(limit)
                turn.callback(limit.release)
            worker = await self._worker()
            try:
                async with asyncio.timeout(settings.seconds):
                    order = Order(job, size, settings.policy, settings.defaults, settings.seconds, self._seen)
                    result = await _exchange(worker, order, body)
            except BaseException as error:
                await _end(worker)
                if isinstance(error, TimeoutError):
                    late = f"the check took more than {settings.seconds:g} seconds and was stopped; send less at a time"
                    raise HTTPException(504, late) from None
                if isinstance(error, EOFError | OSError):
                    raise HTTPException(500, "the check crashed or ran out of memory; send less at a time") from None
                raise
            self._idle.append(worker)
            self._seen |= result.seen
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

    async def _worker(self) -> Process:
        while self._idle:
            if (worker := self._idle.pop()).returncode is None:
                return worker
        # A parser's warning may quote the draft, so nobody hears a worker.
        return await asyncio.create_subprocess_exec(*_COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)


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
