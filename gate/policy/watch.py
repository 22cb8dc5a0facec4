"""Read the files of a policy, and later tell cheaply whether any of them has changed."""

import os
import stat
import time

from gate.errors import PolicyError

MAX_POLICY_BYTES = 64 << 20
_SETTLED_NS = 2_000_000_000  # the coarsest clock among common file systems

Stamp = tuple[int, int, int, int] | None


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class Watch:
    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}
        self._fresh: dict[str, bytes] = {}  # files so new that another write might leave their stamp as it is

    def exists(self, path: str) -> bool:
        """A broken link or a closed folder counts as there, so that reading it fails instead of being skipped."""
        self._stamps[path] = _stamp(path)
        try:
            os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            pass
        return True

    def read(self, path: str, named_by: str, *, pipe_allowed: bool = False) -> bytes:
        stamp = self._stamps[path] = _stamp(path)
        try:
            regular = stat.S_ISREG(os.stat(path).st_mode)
            if not regular and not pipe_allowed:
                raise PolicyError(f"{path}: not a regular file; correct {named_by}")
            with open(path, "rb") as file:
                content = file.read(
                    MAX_POLICY_BYTES + 1 if not regular or not stamp else min(stamp[2], MAX_POLICY_BYTES) + 1
                )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "not a valid path"
            raise PolicyError(f"{path}: {cause.lower()}; restore the file, or correct {named_by}") from None
        if len(content) > MAX_POLICY_BYTES:
            raise PolicyError(
                f"{path}: a policy file holds at most {MAX_POLICY_BYTES >> 20} MB; split it with `include`"
            )
        if regular and stamp and time.time_ns() - stamp[1] < _SETTLED_NS:
            self._fresh[path] = content
        return content

    def changed(self) -> bool:
        if any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
            return True
        for path, content in list(self._fresh.items()):
            stamp = self._stamps[path]
            settled = stamp is not None and time.time_ns() - stamp[1] >= _SETTLED_NS
            try:
                with open(path, "rb") as file:
                    if file.read() != content:
                        return True
            except OSError:
                return True
            if settled:
                self._fresh.pop(path, None)
        return False
