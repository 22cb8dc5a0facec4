"""Tell a store that has vanished from one that never was. A check asks this, so it imports next to nothing."""

import os

from gate.errors import StoreError

LEDGER = "ledger.jsonl"
LOG = "usage.jsonl"  # a line holds a day, an event, ids and counts: never a text, a query or a context's name


def refuse_if_deleted(store: str) -> None:
    """Raise if the files that stand beside a store are there without it."""
    side_files = [f"{store.removesuffix('.db')}.{suffix}" for suffix in (LEDGER, LOG)]
    left = [os.path.basename(path) for path in side_files if os.access(path, os.F_OK)]
    if left and not os.path.lexists(store):  # asked last, since another process may be creating it
        raise StoreError(
            f"{store}: the memory store is missing, though its side files are there; put it back or run"
            f" `gate memory restore BACKUP`, or delete {' and '.join(left)} to go on without its facts"
        )


def missing(store: str, *, required: bool) -> StoreError:
    """For a store that was named or, if it is not `required`, that this process has seen."""
    repair = "restore it, correct its path, or create it with `gate memory add`"
    if not required:
        repair = "it was there before, so put it back, or start the program again to go on without its facts"
    return StoreError(f"{store}: the memory store is missing; {repair}")
