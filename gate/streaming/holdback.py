"""Keep a stream's text, and decide when to look at what is held."""

import re
from io import StringIO

from gate.checker import Checker
from gate.errors import InputError
from gate.failing import check_safely, checking_safely
from gate.formats.collector import MAX_INPUT_BYTES
from gate.formats.unfinished import is_plain, settled_length
from gate.report import Report
from gate.request import Request
from gate.streaming.lookout import Lookout
from gate.text.sentences import NEW_BLOCK
from gate.text.unfinished import start_of_reach

_MAY_END_SENTENCE = re.compile(rf"""[.!?؟]["')\]*»]{{0,3}}\s|。|\n{NEW_BLOCK}""")
_LONGEST_END = 24  # characters
_LONGEST_WAIT = 400  # characters between two looks, in text without sentence ends
_MUCH_HELD = 2000  # from here on a look waits for half as much again, which keeps the cost linear
_MOST_REREAD = 128  # characters of context for each new one; the context has no limit where there are no words


class Holdback:
    def __init__(self, checker: Checker, request: Request, *, hold_all: bool) -> None:
        self._checker, self._request = checker, request
        self._holds_all = hold_all or request.kind not in ("auto", "text")
        self._whole = StringIO(newline="")
        self._context = self._held = ""  # the end of what was released, and what the last look left
        self._fresh: list[str] = []  # the chunks since then
        self._ending = ""
        self._chunks = self._length = self._looked_at = 0
        self.report: Report | None = None
        with checking_safely(checker):
            self._lookout = Lookout(checker, request)

    def take(self, chunk: object) -> bool:
        """Hold one more chunk, and return whether `release` is worth calling."""
        self._chunks += 1
        if not isinstance(chunk, str):
            raise InputError(
                f"stream: chunk {self._chunks} is a {type(chunk).__name__}, not a str; pass the text of each delta, "
                "and skip those that have none"
            )
        self._length += len(chunk)
        if self._length > MAX_INPUT_BYTES:
            raise InputError(f"stream: is larger than {MAX_INPUT_BYTES >> 20} MB, which is past the limit")
        self._whole.write(chunk)
        if self._holds_all:
            return False
        self._fresh.append(chunk)
        waited = self._length - self._looked_at
        if len(self._held) > _MUCH_HELD:
            return 2 * waited > len(self._held)
        if _MOST_REREAD * waited < len(self._context) > _MUCH_HELD:
            return False
        ending = self._ending + chunk
        self._ending = ending[-_LONGEST_END:]
        return waited > _LONGEST_WAIT or _MAY_END_SENTENCE.search(ending) is not None

    def release(self) -> str:
        """Return the text that no later chunk can make part of a leak."""
        held = self._held = "".join([self._held, *self._fresh])
        self._fresh, self._ending, self._looked_at = [], "", self._length
        with checking_safely(self._checker):
            start = len(self._context)
            excerpt = self._context + held[: settled_length(held)]
            if len(excerpt) == start or not (start or self._request.kind == "text" or is_plain(excerpt)):
                return ""
            end = self._lookout.held_from(excerpt, start)
        if end <= start:
            return ""
        self._context, self._held = excerpt[start_of_reach(excerpt[:end]) : end], held[end - start :]
        return excerpt[start:end]

    def finish(self) -> str:
        """Check the whole text, and return what is still held. It raises `Blocked` instead."""
        text = self._whole.getvalue()
        self.report = check_safely(self._checker, text, self._request)
        self.report.raise_if_blocked()
        return text if self._holds_all else "".join([self._held, *self._fresh])
