"""The limits of the relay's workers, and what a client is told when one fails."""

import asyncio
from collections.abc import Callable

from gate.errors import PolicyError, UnexpectedError
from gate.serve.pool import DIED, Pool
from gate.serve.relay import limits
from gate.serve.relay.verdict import Mail, Verdict, unchecked, work


class Workers:
    def __init__(self, policy: str | None, notify: Callable[[str], None]) -> None:
        self.pool: Pool[Mail | None, tuple[Verdict, str | None]] = Pool(
            work=work,
            warm_up=None,
            policy=policy,
            notify=notify,
            workers=limits.WORKERS,
            workers_for_large=limits.WORKERS_FOR_LARGE,
            large_bytes=limits.LARGE_BYTES,
            seconds=limits.CHECK_SECONDS,
        )

    async def start(self) -> None:
        """A policy that is broken from the start ends the run."""
        try:
            _, policy_error = await self.pool.add_worker()
        except DIED:
            raise UnexpectedError("the process that checks messages did not start; try `gate doctor`") from None
        if policy_error:
            raise PolicyError(policy_error)

    async def check(self, mail: Mail, data: bytearray) -> Verdict:
        try:
            async with asyncio.timeout(limits.CHECK_SECONDS):  # for the wait and the check together
                return (await self.pool.run(mail, [data]))[0]
        except TimeoutError:
            return unchecked(f"the check took more than {limits.CHECK_SECONDS:g} s")
        except DIED:
            return unchecked("the process that checked it ended, perhaps for lack of memory")
