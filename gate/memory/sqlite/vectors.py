"""The records' sentence vectors, as bytes. The table is made with the first one."""

from collections.abc import Collection, Mapping
from zlib import crc32

from gate.memory.sqlite import places, sql
from gate.memory.sqlite.database import Database


def read(database: Database, user: str | None, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
    if not database.rows(sql.HAS_VECTORS):
        return {}
    return {
        record: vector
        for record, vector, checksum in database.rows(sql.VECTORS, embedder=embedder, ids=list(ids), user=user)
        if checksum == _checksum(embedder, record, vector)
    }


def write(database: Database, user: str | None, embedder: str, vectors: Mapping[str, bytes]) -> None:
    database.rows(sql.VECTORS_SCHEMA)
    ids = database.column(sql.IN_REACH, ids=list(vectors), user=user)
    database.insert(sql.SET_VECTOR, ((embedder, vectors[id], _checksum(embedder, id, vectors[id]), id) for id in ids))
    places.revise(database, ids)


def drop(database: Database, ids: list[str] | None) -> None:
    """Drop these records' vectors, or all."""
    if ids is None:
        database.rows(sql.DROP_VECTORS)
        database.rows(sql.REVISE)
    elif database.rows(sql.HAS_VECTORS):
        database.rows(sql.DROP_VECTORS_OF, ids=ids)
        places.revise(database, ids)


def erase_orphans(database: Database) -> None:
    """Every row is read, so that one with a damaged id goes too."""
    if database.rows(sql.HAS_VECTORS):
        database.rows(sql.ERASE_VECTORS)


def _checksum(embedder: str, record: str, vector: bytes) -> int:
    """It covers the key too, so that a damaged tree cannot give one record another's vector."""
    return crc32(vector, crc32(f"{embedder}\0{record}".encode()))
