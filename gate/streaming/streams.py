"""The iterators that `stream` and `astream` return."""

from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable
from typing import Self

from gate.errors import UsageError
from gate.report import Report
from gate.streaming.holdback import Holdback


class _Reporting:
    _holdback: Holdback

    @property
    def report(self) -> Report | None:
        """The report of the whole text, or None until all of it has been checked."""
        return self._holdback.report


class Stream(_Reporting):
    """Yields the text in order and unchanged, and raises `Blocked` in place of what blocks."""

    def __init__(self, chunks: Iterable[str], holdback: Holdback) -> None:
        if not isinstance(chunks, Iterable):
            raise UsageError("`stream` takes an iterable of strings; for an async one, use `astream`")
        self._holdback, self._cleared = holdback, _cleared(chunks, holdback)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        return next(self._cleared)

    def close(self) -> None:
        """Stop early. What was held is dropped."""
        self._cleared.close()


class AsyncStream(_Reporting):
    """`Stream` for asyncio. The checks run in a thread, since a store or a model may be slow."""

    def __init__(self, chunks: AsyncIterable[str] | Iterable[str], holdback: Holdback) -> None:
        if not isinstance(chunks, AsyncIterable | Iterable):
            raise UsageError("`astream` takes an iterable of strings, async or not; if it is a coroutine, await it")
        source = chunks if isinstance(chunks, AsyncIterable) else _as_async(chunks)
        self._holdback, self._cleared = holdback, _cleared_async(source, holdback)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        return await anext(self._cleared)

    async def aclose(self) -> None:
        """Stop early. What was held is dropped."""
        await self._cleared.aclose()


def _cleared(chunks: Iterable[str], holdback: Holdback) -> Generator[str, None, None]:
    for chunk in chunks:
        if holdback.take(chunk) and (text := holdback.release()):
            yield text
    if rest := holdback.finish():
        yield rest


async def _cleared_async(chunks: AsyncIterable[str], holdback: Holdback) -> AsyncGenerator[str, None]:
    from asyncio import to_thread

    async for chunk in chunks:
        if holdback.take(chunk) and (text := await to_thread(holdback.release)):
            yield text
    if rest := await to_thread(holdback.finish):
        yield rest


async def _as_async(chunks: Iterable[str]) -> AsyncGenerator[str, None]:
    for chunk in chunks:
        yield chunk
