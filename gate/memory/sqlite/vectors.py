"""The records' sentence vectors, as bytes. The table is made with the first one."""

from collections.abc import Collection, Mapping
from zlib import crc32

from gate.memory.sqlite import sql
from gate.memory.sqlite.database import Database


def read(database: Database, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
    if not database.rows(sql.HAS_VECTORS):
        return {}
    return {
        record: vector
        for record, vector, checksum in database.rows(sql.VECTORS, embedder=embedder, ids=list(ids))
        if checksum == _checksum(embedder, record, vector)
    }


def write(database: Database, embedder: str, vectors: Mapping[str, bytes]) -> None:
    database.rows(sql.VECTORS_SCHEMA)
    rows = ((embedder, vector, _checksum(embedder, record, vector), record) for record, vector in vectors.items())
    database.insert(sql.SET_VECTOR, rows)


def erase_orphans(database: Database) -> None:
    """Every row is read, so that one with a damaged id goes too."""
    if database.rows(sql.HAS_VECTORS):
        database.rows(sql.ERASE_VECTORS)


def _checksum(embedder: str, record: str, vector: bytes) -> int:
    """It covers the key too, so that a damaged tree cannot give one record another's vector."""
    return crc32(vector, crc32(f"{embedder}\0{record}".encode()))
