"""Open a compound file, the folder of streams in which Outlook and older Office programs save."""

from io import BytesIO
from typing import Any, NamedTuple

import olefile

from gate.formats.collector import Collector
from gate.formats.opaque import read_opaque, read_strings

_ENTRY_BYTES = 128  # in the directory; the entry's type is at 66


class Storage(NamedTuple):
    """Names are in lower case, since the format ignores it."""

    streams: dict[str, bytes]
    folders: dict[str, "Storage"]


def read_compound(collector: Collector, data: bytes) -> None:
    opened = _open(collector, data)
    if opened and (parse := collector.parser_for(set(opened[0].streams), "", "storage")):
        storage, is_whole = opened
        parse(collector, storage)
        if is_whole:
            return
    elif opened:
        read_opaque(collector, data)
        return
    collector.skip("input.malformed")
    read_strings(collector, data)
    if collector.recipients is not None:
        collector.recipients.append("")  # one may have been lost, and counts as the public


def read_embedded(collector: Collector, storage: Storage) -> None:
    """Read a document or message that is kept as a folder inside another."""
    if parse := collector.parser_for(set(storage.streams), "", "storage"):
        parse(collector, storage)
        return
    collector.skip("input.binary")
    for data in storage.streams.values():
        if collector.parser_for(data, "", "container"):
            collector.inside("contents").read(data)
        else:
            read_strings(collector, data)
    for folder in storage.folders.values():
        read_embedded(collector, folder)


def _open(collector: Collector, data: bytes) -> tuple[Storage, bool] | None:
    """Return what can be reached, and whether that is all. `olefile` passes over most damage without a word."""
    sector_shift, table_sectors = int.from_bytes(data[30:32], "little"), int.from_bytes(data[44:48], "little")
    if sector_shift not in (9, 12) or table_sectors << sector_shift > len(data):  # or a loop would fill the memory
        return None
    is_read: list[bool] = []
    room = len(data)  # streams that overlap would multiply the file

    def load(entry: Any, path: list[str]) -> Storage:
        nonlocal room
        storage = Storage({}, {})
        for child in entry.kids:
            name = child.name.lower()
            if name in storage.streams or name in storage.folders:
                is_read.append(False)
            elif child.entry_type == olefile.STGTY_STORAGE:
                storage.folders[name] = load(child, [*path, name])
                is_read.append(True)
            elif child.entry_type == olefile.STGTY_STREAM and child.size <= room:
                room -= child.size
                storage.streams[name] = file.openstream([*path, name]).read()
                is_read.append(len(storage.streams[name]) == child.size)
            else:
                is_read.append(False)
        return storage

    try:
        file = olefile.OleFileIO(BytesIO(data))
        if file.root.size > len(data):
            return None
        root = load(file.root, [])
        types = file.directory_fp.getvalue()[66::_ENTRY_BYTES]
    except MemoryError:
        raise
    except Exception:  # the library lets errors of many types through
        return None
    collector.unpack(len(data) - room)
    listed = types.count(olefile.STGTY_STORAGE) + types.count(olefile.STGTY_STREAM)
    return root, all(is_read) and len(is_read) >= listed
