"""Read a small TOML table from patterns/."""

from functools import cache
from typing import Any

from gate.system.cache import cached, file_bytes
from gate.system.shipped import shipped


@cache
def shipped_table(name: str) -> dict[str, Any]:
    path = shipped("patterns", name)
    (content,) = file_bytes([path])

    def parse() -> dict[str, Any]:
        import tomllib

        return tomllib.loads(content.decode())

    table: dict[str, Any] = cached(path, [content], parse)
    return table
