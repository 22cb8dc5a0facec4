"""The log's file: add to it within its bounds, read it, and erase from it."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from typing import IO

from gate.audience.readers import Reader
from gate.errors import StoreError
from gate.log.entry import Entry, entry_for
from gate.report import Report
from gate.system import journal
from gate.system.files import cause_of
from gate.system.userdirs import data_dir, make_private_folder

KEPT_DAYS = 90
MOST_BYTES = 4 << 20


def log_path() -> str:
    return os.path.join(data_dir(), "log.jsonl")


def record(report: Report, readers: Sequence[Reader]) -> None:
    """Enter a check, if that can be done: no fault of the log may change a verdict."""
    if os.environ.get("GATE_LOG") == "off":
        return
    with suppress(Exception):
        line = journal.encoded(entry_for(report, readers, datetime.now().astimezone()).to_dict())
        make_private_folder(data_dir())
        with journal.locked(log_path(), journal.CHECKS_PATIENCE) as file:
            os.chmod(log_path(), 0o600)  # a restored copy may have come back readable
            _make_room(file, len(line))
            file.write(line)


def _make_room(file: IO[bytes], needed: int) -> None:
    """Lines are in the order of time, so only the start is cut. A full file loses half, so that this is rare."""
    size, first_day = file.seek(0, os.SEEK_END), _first_day()
    file.seek(max(0, size - MOST_BYTES // 2) if size + needed > MOST_BYTES else 0)
    file.readline()  # up to the break that starts a line
    start = file.tell()
    for written in file:
        if str((journal.decoded(written) or {}).get("day", "")) >= first_day:
            break
        start += len(written)
    if start > 1:
        file.seek(start - 1)
        kept = file.read() if start < size else b""
        file.truncate(0)
        file.write(kept)


def entries() -> list[Entry]:
    """Return all that the log holds, oldest first."""
    with _worded():
        return list(_entries(journal.lines_in(journal.read(log_path()) or b"")))


def erase(facts: Collection[str], context: str | None = None) -> None:
    """Drop the entries that name one of these facts or this context, and those that are too old or damaged."""
    with _worded():
        journal.rewrite(
            log_path(), lambda lines: (entry.to_dict() for entry in _entries(lines) if not entry.names(facts, context))
        )


def _entries(lines: Iterable[journal.Line]) -> Iterator[Entry]:
    from pydantic import TypeAdapter, ValidationError

    adapter, first_day = TypeAdapter(Entry), _first_day()
    for line in lines:
        with suppress(ValidationError):
            entry = adapter.validate_python(line)
            if entry.time.tzinfo and entry.time.date().isoformat() >= first_day:
                yield entry


def _first_day() -> str:
    return (date.today() - timedelta(days=KEPT_DAYS)).isoformat()


@contextmanager
def _worded() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        repair = "repair or delete the gate's log, and try again"
        raise StoreError(f"{log_path()}: {cause_of(error)}; {repair}") from None
