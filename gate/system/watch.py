"""Read files, and later tell cheaply whether any of them has changed."""

import os

from gate.system.files import Stamp, is_settled, is_there, read_file, stamp_at


class Watch:
    def __init__(self) -> None:
        self.stamps: dict[str, Stamp | None] = {}  # of every path that was asked about
        self.files: list[str] = []  # those among them that were read
        self._fresh: dict[str, bytes] = {}  # files so new that another write might leave their stamp as it is
        self._piped: dict[str, bytes] = {}  # a pipe can be read only once

    def successor(self) -> "Watch":
        """Return a watch for reading the same files again."""
        watch = Watch()
        watch._piped = self._piped
        return watch

    def exists(self, path: str) -> bool:
        self.stamps[path] = stamp_at(path)
        return is_there(path)

    def read(self, path: str, limit: int, *, pipe_allowed: bool = False) -> bytes:
        stamp = self.stamps[path] = stamp_at(path)
        self.files.append(path)
        if path not in self._piped and pipe_allowed and not os.path.isfile(path):
            self._piped[path] = read_file(path, limit, pipe_allowed=True)
        if path in self._piped:
            return self._piped[path]
        is_fresh = stamp is not None and not is_settled(stamp)
        content = read_file(path, limit)
        if is_fresh:
            self._fresh[path] = content
        return content

    def changed(self) -> bool:
        if any(stamp_at(path) != stamp and path not in self._piped for path, stamp in self.stamps.items()):
            return True
        for path, content in list(self._fresh.items()):
            stamp = self.stamps[path]
            settled = stamp is not None and is_settled(stamp)
            try:
                if read_file(path, len(content)) != content:
                    return True
            except OSError:
                return True
            if settled:
                self._fresh.pop(path, None)
        return False
