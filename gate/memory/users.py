"""Whose an entry is. Every store keeps to these rules; a check imports them, so they import next to nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gate.errors import StoreError, UsageError

if TYPE_CHECKING:
    from gate.memory.records import Carry, Record

COMMON_KINDS = ("shared", "case", "public")
MAX_USER = 500  # characters


def valid_user(value: object) -> str:
    """An id is never trimmed or folded, so what a file or a terminal could not carry exactly is refused."""
    if not isinstance(value, str) or not value:
        raise UsageError("the user's id is empty or is not text; give one")
    if len(value) > MAX_USER:
        raise UsageError(f"a user's id holds at most {MAX_USER} characters; give a shorter one")
    if value != value.strip() or re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", value):
        raise UsageError("a user's id has a space at an end, a control character or a byte that is not Unicode")
    return value


def is_common(context: str, preference: str | None) -> bool:
    """Return whether such a record is everybody's. A preference is one person's wherever it is filed."""
    return preference is None and context.partition("/")[0] in COMMON_KINDS


def user_of(context: str, preference: str | None, writer: str | None) -> str | None:
    """Return the user of a record that is written in this user's scope."""
    return None if is_common(context, preference) else writer


def require_writable(
    store: str, scope: str | None, *, records: Iterable[Record] = (), grants: Iterable[Carry] = ()
) -> None:
    """Raise unless each entry has the user that it must have. Without a scope that may be anyone."""
    are_right = all(r.user == user_of(r.context, r.preference, scope or r.user) for r in records)
    if not are_right or any(scope not in (None, grant.user) for grant in grants):
        raise StoreError(f"{store}: the memory store refused an entry with the wrong user, and is unchanged")


def common_prefixes(prefixes: Iterable[str]) -> set[str]:
    """Narrow these beginnings of contexts to those of the common contexts."""
    pairs = (sorted((prefix, kind), key=len) for prefix in prefixes for kind in COMMON_KINDS)
    return {longer for shorter, longer in pairs if longer.startswith(shorter)}


def narrowed(scope: str | None, user: object) -> str:
    """Return the user for `for_user`. One user's scope never leads to another's."""
    if scope not in (None, wanted := valid_user(user)):
        raise UsageError("this is one user's scope already; ask the whole memory for another user's")
    return wanted


def tag_of(user: str) -> int:
    """Stands for a user in the usage log, until that user is forgotten."""
    from hashlib import sha256

    return int.from_bytes(sha256(user.encode()).digest()[:8]) >> 1
