"""Carry lines between an MCP client and a stdio server.

Each direction has a thread, and our own answers have a third. So the client is read for as long as the server reads,
even while the client itself reads nothing, and the proxy adds no way to deadlock.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from subprocess import Popen
from threading import Lock, Thread
from typing import IO

from gate.agents.hosts import MAX_EVENT_BYTES
from gate.errors import GateError, unforeseen
from gate.serve.mcp_calls import CallJudge
from gate.serve.mcp_messages import END_BYTES, Sorted, announced_name, refuse_oversize, sort_line

_QUIET_SECONDS = 1.0


class Proxy:
    """`write` sends bytes to the client, and raises a GateError once the client has gone."""

    def __init__(
        self, server: Popen[bytes], judge: CallJudge, write: Callable[[bytes], None], notify: Callable[[str], None]
    ) -> None:
        self._server, self._judge, self._write, self._notify = server, judge, write, notify
        self._answers: SimpleQueue[bytes] = SimpleQueue()
        self._writing = Lock()
        self._lines_written, self._is_mid_line = 0, False
        self._failure: GateError | None = None

    def start(self, client: IO[bytes]) -> None:
        self._thread(lambda: self._carry_requests(client))
        self._replying = self._thread(self._carry_replies)
        self._answering = self._thread(self._carry_answers)

    def finish(self) -> None:
        """Deliver what is left once the server has ended, and raise if it was ended for a fault on this side."""
        seen = None
        # A process that the server left behind may hold its output open for ever, so silence counts as the end.
        while self._replying.is_alive() and (seen != self._lines_written or self._writing.locked()):
            seen = self._lines_written
            self._replying.join(_QUIET_SECONDS)
        self._answers.put(b"")
        self._answering.join()
        if self._failure:
            raise self._failure

    def _thread(self, work: Callable[[], None]) -> Thread:
        def run() -> None:
            try:
                work()
            except Exception as error:
                cause = error if isinstance(error, GateError) else GateError(f"could not go on: {unforeseen(error)}")
                self._failure = self._failure or cause
                self._server.terminate()

        thread = Thread(target=run, daemon=True)
        thread.start()
        return thread

    def _carry_requests(self, client: IO[bytes]) -> None:
        assert self._server.stdin
        # Closing its input is how a server is told to end. A pipe that breaks means that it is ending already.
        with suppress(OSError), self._server.stdin as server:
            for to_server, to_client, problem in self._sorted_lines(client):
                if problem:
                    self._notify(problem)
                if to_client:
                    self._answers.put(to_client)
                server.write(to_server)
                server.flush()

    def _sorted_lines(self, client: IO[bytes]) -> Iterator[Sorted]:
        while line := client.readline(MAX_EVENT_BYTES + 1):
            if len(line) <= MAX_EVENT_BYTES:
                yield sort_line(line, self._judge.objection)
                continue
            end = line[-END_BYTES:]
            while not end.endswith(b"\n") and (more := client.readline(1 << 20)):
                end = (end + more)[-END_BYTES:]
            yield refuse_oversize(line[:END_BYTES], end)

    def _carry_replies(self) -> None:
        assert self._server.stdout
        for line in self._server.stdout:
            self._judge.announced = self._judge.announced or announced_name(line)
            self._deliver(line)

    def _carry_answers(self) -> None:
        while line := self._answers.get():
            self._deliver(line)

    def _deliver(self, line: bytes) -> None:
        with self._writing:
            if self._is_mid_line:  # the server's output ended there
                self._write(b"\n")
            self._write(line)
            self._is_mid_line = not line.endswith(b"\n")
            self._lines_written += 1
