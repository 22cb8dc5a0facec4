"""The JSON Lines files beside a store. They stand apart so that a check never writes to it, and they outlive it."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from gate.errors import StoreError
from gate.memory.absence import LOG
from gate.memory.sqlite.database import translated
from gate.memory.users import tag_of
from gate.system import journal
from gate.system.journal import Line

_LOGGED = {"day": str, "event": str, "records": list, "grants": list}  # any other field is a count
_TAG = "user"  # but for this number


def beside(store: str, suffix: str) -> str:
    return f"{os.path.realpath(store).removesuffix('.db')}.{suffix}"


@contextmanager
def _side_file(store: str, suffix: str) -> Iterator[str]:
    """Yield its path, and word any failure as the store's."""
    with translated(store):
        try:
            yield beside(store, suffix)
        except journal.Busy as busy:
            raise StoreError(f"{busy.filename}: {busy.strerror}; let that finish, or end it, and try again") from None


def is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def append(store: str, suffix: str, content: bytes) -> None:
    with _side_file(store, suffix) as path, journal.locked(path) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def read(store: str, suffix: str) -> bytes | None:
    with _side_file(store, suffix) as path:
        return journal.read(path)


def log(store: str, user: str | None, day: str, event: str, figures: Mapping[str, object]) -> bool:
    figures = {**figures, _TAG: user and tag_of(user)}
    try:
        with journal.locked(beside(store, LOG), journal.CHECKS_PATIENCE) as file:
            file.write(journal.encoded({"day": day, "event": event, **{k: v for k, v in figures.items() if v}}))
    except OSError:
        return False  # a full disk must change neither a verdict nor a recall
    return True


def events(store: str, user: str | None) -> list[Line]:
    tag, lines = user and tag_of(user), _events(journal.lines_in(read(store, LOG) or b""))
    return [_untagged(line) for line in lines if tag is None or line.get(_TAG) == tag]


def _untagged(line: Line) -> Line:
    return {key: value for key, value in line.items() if key != _TAG}


def _events(lines: Iterable[Line]) -> Iterator[Line]:
    """The log holds only figures, so a line that is not as `log` writes them is passed over."""
    for line in lines:
        is_typed = all(isinstance(value, _LOGGED.get(key, int)) for key, value in line.items())
        if is_typed and "day" in line and all(is_texts(value) for value in line.values() if isinstance(value, list)):
            yield line


def scrub_log(store: str, ids: Collection[str], *, user: str | None = None, before: str = "") -> None:
    """Take these ids and this user's tag out of every line, and drop the lines of days before `before`."""
    tag = user and tag_of(user)

    def without(line: Line) -> Line:
        line = _untagged(line) if line.get(_TAG) == tag else line
        return {k: [item for item in v if item not in ids] if isinstance(v, list) else v for k, v in line.items()}

    with _side_file(store, LOG) as path:
        journal.rewrite(path, lambda lines: (without(line) for line in _events(lines) if line["day"] >= before))
