"""Hand tasks to worker processes. A thread would stall every client while it parsed, and could not be stopped."""

import asyncio
import pickle
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from gate.serve.worker import SIZE_BYTES, Current

Task = TypeVar("Task")
Result = TypeVar("Result")
Body = Sequence[bytes | bytearray]
DIED = (OSError, EOFError)  # catch TimeoutError first, since it is an OSError
_PIECE = 1 << 18
_START_SECONDS, _END_SECONDS = 300, 5


class BusyError(TimeoutError):
    """No worker came free in time."""


class AbandonedError(Exception):
    """The client left before its turn."""


@dataclass(kw_only=True)
class Pool(Generic[Task, Result]):
    """Workers start when needed, and end with the server however it ends, since their input then closes."""

    work: Callable[[Task, bytes, Current], Result]  # at the top of a module that is quick to import
    warm_up: Task  # a new worker's first task, so that loading a policy is not counted in `seconds`
    policy: str | None
    notify: Callable[[str], None]
    workers: int
    workers_for_large: int
    large_bytes: int
    seconds: float  # to wait for a worker, and to work, each

    def __post_init__(self) -> None:
        self._idle: list[Process] = []  # the warmest is last
        self._at_work = 0
        self._any, self._large = asyncio.Semaphore(self.workers), asyncio.Semaphore(self.workers_for_large)
        self._seen: set[str] = set()  # in force in any worker, or a new one would go on without a policy that vanished
        self._told: set[str] = set()

    async def add_worker(self) -> Result:
        worker, result = await self._start()
        self._idle.insert(0, worker)
        return result

    async def run(self, task: Task, body: Body, has_left: Callable[[], Awaitable[bool]] | None = None) -> Result:
        """A large task is dropped if its client `has_left`. A worker that is late, or is given up, is killed."""
        is_large = sum(map(len, body)) > self.large_bytes
        with ExitStack() as turn:
            for limit in (self._large, self._any) if is_large else (self._any,):
                if is_large and has_left:
                    await has_left()  # a server stops listening after a large body, until it is asked for more
                await self._wait_for(limit)
                turn.callback(limit.release)
            if is_large and has_left and await has_left():
                raise AbandonedError
            self._at_work += 1
            try:
                worker = await self._take(is_large=is_large)
                result = await self._ask(worker, task, body, self.seconds)
            finally:
                self._at_work -= 1
            self._idle.append(worker)
        return result

    async def close(self) -> None:
        """An idle worker gets time to end by itself, so that it closes its stores."""
        while self._idle:
            worker = self._idle.pop()
            assert worker.stdin
            worker.stdin.close()
            try:
                await asyncio.wait_for(worker.wait(), _END_SECONDS)
            except TimeoutError:
                await _kill(worker)

    async def _wait_for(self, limit: asyncio.Semaphore) -> None:
        try:
            async with asyncio.timeout(self.seconds) if limit.locked() else nullcontext():
                await limit.acquire()
        except TimeoutError:
            raise BusyError from None

    async def _take(self, *, is_large: bool) -> Process:
        """A large task leaves the warmest worker to the small ones, which would feel the start of a new one."""
        self._idle = [worker for worker in self._idle if worker.returncode is None]
        if len(self._idle) > (is_large and self._at_work < self.workers):
            return self._idle.pop(0 if is_large else -1)
        return (await self._start())[0]

    async def _start(self) -> tuple[Process, Result]:
        imports = f"import sys, gate.serve.worker as worker; from {self.work.__module__} import {self.work.__name__}"
        # With -P, a file in the current folder cannot stand in for a module.
        command = [sys.executable, "-P", "-c", f"{imports}; worker.serve({self.work.__name__}, *sys.argv[1:])"]
        command += [] if self.policy is None else [self.policy]
        # What a parser prints may quote the draft, so it goes nowhere. Ctrl-C is for the server alone.
        worker = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True
        )
        return worker, await self._ask(worker, self.warm_up, (), _START_SECONDS)

    async def _ask(self, worker: Process, task: Task, body: Body, seconds: float) -> Result:
        assert worker.stdin and worker.stdout
        result: Result
        pieces = (part[start : start + _PIECE] for part in body for start in range(0, len(part), _PIECE))
        try:
            order = pickle.dumps((task, sum(map(len, body)), seconds, self._seen))
            async with asyncio.timeout(seconds):
                for piece in chain([order + next(pieces, b"")], pieces):
                    worker.stdin.write(piece)
                    await worker.stdin.drain()
                size = int.from_bytes(await worker.stdout.readexactly(SIZE_BYTES))
                result, notices, seen = pickle.loads(await worker.stdout.readexactly(size))
        except BaseException:
            await _kill(worker)
            raise
        self._seen |= seen
        for notice in notices:
            if notice not in self._told:  # every worker loads the policy, and would say the same
                self._told.add(notice)
                self.notify(notice)
        return result


async def _kill(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.communicate()
