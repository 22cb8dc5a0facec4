"""The memory's health, from the store and its usage log."""

from collections import Counter
from dataclasses import dataclass

from gate.memory.grants import answers
from gate.memory.sqlite import sql, usage
from gate.memory.sqlite.database import translated
from gate.memory.store import StoreFile


@dataclass(frozen=True, slots=True)
class Audit:
    """The first five fields are the health figures; the rest give them a scale."""

    recalls_outside_context: int  # attempts refused at a boundary, and recalls that had a record withheld
    unlabelled_records: int
    personal_in_shared: int  # copied into a shared context, or only flagged in a draft for a shared space
    drafts_stopped: int
    grant_uses: dict[str, int]  # how many recalls each grant served, by its id
    records: int
    expired_records: int
    recalls: int


def audit(store: StoreFile, today: str) -> Audit:
    with store.reading() as database:
        database.verify()
        records, unlabelled, expired = database.rows(sql.COUNTS, today=today)[0]
        copied = len(database.rows(sql.PERSONAL_COPIED_TO_SHARED))
        grants = [grant.id for grant in answers(database) if grant.state != "declined"]
    with translated(store.path):
        events = usage.events(store.path)
    kinds = Counter(line.get("event") for line in events)
    uses = Counter(grant for line in events for grant in line.get("grants", ()))
    return Audit(
        recalls_outside_context=kinds["refused"] + sum(1 for line in events if line.get("outside")),
        unlabelled_records=unlabelled,
        personal_in_shared=copied + sum(line.get("personal", 0) for line in events),
        drafts_stopped=kinds["stopped"],
        grant_uses={grant: uses[grant] for grant in grants},
        records=records,
        expired_records=expired,
        recalls=kinds["recall"],
    )
