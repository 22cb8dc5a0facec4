"""The processes that check. A thread would hold up every client while it parsed a large mail, and cannot be stopped."""

import asyncio
import pickle
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable
from contextlib import nullcontext, suppress

from gate.errors import PolicyError, UnexpectedError
from gate.serve.relay import limits
from gate.serve.relay.verdict import Mail, Verdict, unchecked
from gate.serve.relay.worker import Job, Result, work

_PIECE = 1 << 18
_DIED = (OSError, asyncio.IncompleteReadError)


class Workers:
    """They start when needed, and end with the relay however it ends, since their input then closes."""

    def __init__(self, policy: str | None, notify: Callable[[str], None]) -> None:
        program = f"from {work.__module__} import work; work()"
        self._command = [sys.executable, "-P", "-c", program, *([] if policy is None else [policy])]
        self._notify = notify
        self._idle: list[Process] = []
        self._seen: set[str] = set()
        self._any, self._large = asyncio.Semaphore(limits.WORKERS), asyncio.Semaphore(limits.WORKERS_FOR_LARGE)

    async def start(self) -> None:
        """A policy that is broken from the start ends the run."""
        try:
            result = await self._run(None, bytearray())
        except _DIED:
            raise UnexpectedError("the process that checks messages did not start; try `gate doctor`") from None
        if result.policy_error:
            raise PolicyError(result.policy_error)

    async def check(self, mail: Mail, data: bytearray) -> Verdict:
        lane = self._large if len(data) > limits.LARGE_BYTES else nullcontext()
        try:
            async with asyncio.timeout(limits.CHECK_SECONDS), lane, self._any:
                return (await self._run(mail, data)).verdict
        except TimeoutError:
            return unchecked(f"the check took more than {limits.CHECK_SECONDS:g} s")
        except _DIED:
            return unchecked("the process that checked it ended, perhaps for lack of memory")

    async def close(self) -> None:
        while self._idle:
            await _kill(self._idle.pop())

    async def _run(self, mail: Mail | None, data: bytearray) -> Result:
        worker = await self._take(is_large=len(data) > limits.LARGE_BYTES)
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(pickle.dumps(Job(mail, len(data), self._seen)))
            for start in range(0, len(data), _PIECE):
                worker.stdin.write(data[start : start + _PIECE])
                await worker.stdin.drain()
            size = int.from_bytes(await worker.stdout.readexactly(4))
            result: Result = pickle.loads(await worker.stdout.readexactly(size))
        except BaseException:
            await _kill(worker)
            raise
        self._idle.append(worker)
        self._seen |= result.seen
        for notice in result.notices:
            self._notify(notice)
        return result

    async def _take(self, *, is_large: bool) -> Process:
        """A large message leaves the warmest worker to the small ones, which would feel the start of a new one."""
        self._idle = [worker for worker in self._idle if worker.returncode is None]
        if len(self._idle) > is_large:
            return self._idle.pop(0 if is_large else -1)
        # What a parser prints may quote the draft, so it goes nowhere. Ctrl-C is for the relay alone.
        return await asyncio.create_subprocess_exec(
            *self._command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True
        )


async def _kill(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.wait()
