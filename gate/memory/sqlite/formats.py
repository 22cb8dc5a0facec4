"""The store's formats. It starts in format 1, which release 0.1 reads too, and moves to 2 with its first user.

Statements are written once, for a table `records` with a column `user`, and are adapted here to the file at hand.
"""

import re

from gate.memory.sqlite.sql import is_common
from gate.system.memo import remembered

FIRST, WITH_USERS = 1, 2

_IS_ID = "typeof(user) = 'text' AND user <> ''"
# Release 0.1 reads the format only on opening. If it is waiting for the lock during the move, it must then find no
# table, rather than take every user's records for the owner's.
RENAME = "ALTER TABLE records RENAME TO records_2"
# These follow it, in the transaction of the write that needs them: they happen with that write or not at all.
TO_USERS = (
    f"PRAGMA user_version = {WITH_USERS}",
    f"ALTER TABLE records ADD COLUMN user TEXT CHECK (user IS NULL OR ({_IS_ID} AND NOT {is_common('')}))",
    f"ALTER TABLE grants ADD COLUMN user TEXT CHECK (user IS NULL OR ({_IS_ID}))",
    # Each index starts with the user, so that no plan can lead a query through other users' rows.
    "DROP INDEX records_by_context",
    "CREATE INDEX records_by_context ON records (user, context)",
    "DROP INDEX preferences",
    "CREATE INDEX preferences ON records (user, preference) WHERE preference IS NOT NULL",
    "DROP INDEX grants_by_recipient",
    "CREATE INDEX grants_by_recipient ON grants (user, recipient)",
    # A row for each user who has a record. The number places their lists in the index.
    "CREATE TABLE users (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL)",
    f"""CREATE TRIGGER user_stays BEFORE UPDATE OF user ON records
        WHEN new.user IS NOT old.user AND NOT (old.context = 'unlabelled' AND {is_common("new.")})
        BEGIN SELECT RAISE(ABORT, 'append-only'); END""",
    """CREATE TRIGGER corrected_by_its_user BEFORE INSERT ON records
        WHEN EXISTS (SELECT 1 FROM records WHERE id = new.corrects AND user IS NOT new.user)
        BEGIN SELECT RAISE(ABORT, 'append-only'); END""",
    "CREATE TRIGGER grant_stays BEFORE UPDATE OF user ON grants BEGIN SELECT RAISE(ABORT, 'append-only'); END",
)


_STATEMENTS_BUDGET = 1 << 17  # characters; more than all of them


@remembered(_STATEMENTS_BUDGET)
def _for_first(statement: str) -> str:
    return re.sub(r"\b\w+\.user\b", "NULL", statement)


@remembered(_STATEMENTS_BUDGET)
def _for_users(statement: str) -> str:
    return re.sub(r"\brecords\b", "records_2", statement)


def adapted(statement: str, version: int) -> str:
    return _for_first(statement) if version == FIRST else _for_users(statement)
