"""The memory's health, from the store and its usage log."""

from collections import Counter
from dataclasses import dataclass

from gate.memory.store import Store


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


def audit(store: Store, today: str) -> Audit:
    with store.reading() as held:
        counts = held.counts(today)
        grants = [grant.id for grant in held.grants(everyone=True) if grant.state != "declined"]
    events = store.events()
    kinds = Counter(line.get("event") for line in events)
    uses = Counter(grant for line in events for grant in line.get("grants", ()))
    return Audit(
        recalls_outside_context=kinds["refused"] + sum(1 for line in events if line.get("outside")),
        unlabelled_records=counts.unlabelled,
        personal_in_shared=counts.personal_in_shared + sum(line.get("personal", 0) for line in events),
        drafts_stopped=kinds["stopped"],
        grant_uses={grant: uses[grant] for grant in grants},
        records=counts.records,
        expired_records=counts.expired,
        recalls=kinds["recall"],
    )
