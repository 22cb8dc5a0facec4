"""Spread work over processes, and give the results back in the order of the input."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from gate.cli import COULD_NOT_CHECK

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 16
_work: list[Callable[[Any], Any]] = []


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    """Like `map`. `work` must be picklable, and 0 jobs means one a core. Only a few batches are held at a time."""
    jobs = jobs or os.cpu_count() or 1
    remaining = iter(items)
    first = list(islice(remaining, 2)) if jobs > 1 else []
    remaining = chain(first, remaining)
    if len(first) < 2:
        yield from map(work, remaining)
        return
    from concurrent.futures import Future, ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(work,))
    try:
        pending: deque[Future[list[Result]]] = deque()
        sent = 0
        # Batches start small, so that a few large files still spread over the cores.
        while batch := list(islice(remaining, min(_BATCH, 1 + sent // (4 * jobs)))):
            pending.append(pool.submit(_run_batch, batch))
            sent += len(batch)
            if len(pending) > 4 * jobs:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    from threading import Thread

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C once, without a traceback
    _work.append(work)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers, and they would hold its output open for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(COULD_NOT_CHECK)


def _run_batch(batch: list[Any]) -> list[Any]:
    return [_work[0](item) for item in batch]
