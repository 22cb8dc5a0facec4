"""Look a word up in a large sorted file without parsing the file."""

import mmap
from bisect import bisect_right

from gate.errors import GateError

_PAGE = 4096


class SortedTable:
    """A comment line, then `word<TAB>value` lines in the order of their UTF-8 bytes."""

    def __init__(self, path: str) -> None:
        try:
            with open(path, "rb") as file:
                self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            intact = self._data[-1:] == b"\n" and self._data.find(b"\t") > 0
        except (OSError, ValueError):
            intact = False
        if not intact:
            raise GateError(f"{path}: this word table is missing or damaged; reinstall presend-gate")
        last = len(self._data) - 1
        self._starts = [at for page in range(0, last, _PAGE) if 0 <= (at := self._data.find(b"\n", page)) < last]
        self._firsts = [self._data[at : self._data.find(b"\t", at) + 1] for at in self._starts]
        self._starts.append(last)

    def get(self, word: str) -> str | None:
        line = b"\n%b\t" % word.encode()
        page = bisect_right(self._firsts, line)
        at = self._data.find(line, self._starts[page - 1], self._starts[page]) if page else -1
        if at < 0:
            return None
        return self._data[at + len(line) : self._data.find(b"\n", at + 1)].decode().rstrip("\r")
