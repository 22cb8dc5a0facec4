"""Nothing of one user's reaches another, on every store.

One user looks at the memory in every way there is. The others then do random things, and the user looks again. Any
difference is a crossing, even one of order or in the wording of an error.
"""

import json
import random
from contextlib import suppress
from datetime import timedelta

import pytest

import gate
from tests.memory.test_store_contract import location  # noqa: F401

USERS = ["alice", "Alice", "al", "alice%", "o'brien; --", "علی", None]  # None is the store's owner
PRIVATE = ["personal", "personal/health", "project/roadmap", "project/depot", "unlabelled"]
COMMON = ["shared/internal", "case/acme", "case/acme/internal", "public"]
PLACES = [context for context in PRIVATE + COMMON if context != "unlabelled"]
READERS = ["team", "roadmap", "acme", "personal", "project/depot", "case/acme", "shared/internal"]
TEXTS = [
    "Dana is in hospital on Tuesday afternoons",
    "Dana earns 91,500 a year at the depot",
    "The depot lease in Tromsø ends on 14 June",
    "Marek lent his brother 7,300 for the walnut orchard",
    "The ledger rewrite slips from March to October",
    "Priya is interviewing at Halden Marine on Friday",
    "The orchard audit found 212 missing invoices",
    "Omar prefers short answers in Norwegian",
]
UNKNOWN = "m000000000000"


class World:
    def __init__(self, memory, rng, day):
        self.memory, self.rng, self.day, self.gate = memory, rng, day, gate.Gate.load()
        self.whose = {}  # of each record and grant that is not common: its id, and its user

    def of(self, user):
        return self.memory if user is None else self.memory.for_user(user)

    def until(self):
        return self.day + timedelta(self.rng.choice([1, 3, 9, 25]))

    def add(self, user, context, preference=None):
        options = {"until": self.until(), "sensitive": self.rng.random() < 0.2, "preference": preference}
        record = self.of(user).open(context).add(self.rng.choice(TEXTS), context=context, **options)
        if context in PRIVATE or preference:
            self.whose[record.id] = user

    def act(self, user):
        """Do one thing that should concern nobody else."""
        rng, mine = self.rng, self.of(user)
        seen = mine.history()
        own = [record for record in seen if record.id in self.whose]
        terms = {"to": rng.choice(PLACES), "reason": "asked", "until": self.until(), "granted": rng.random() < 0.8}
        choice = rng.randrange(10) if own else 0
        with suppress(gate.UsageError):  # such as a route that no grant may take
            if choice < 3:
                self.add(user, rng.choice(PRIVATE))
            elif choice == 3:
                self.add(user, rng.choice([*PRIVATE[:3], "shared/internal"]), "tone")
            elif choice == 4:
                old = rng.choice(own)
                self.whose[mine.open(old.context).correct(old.id, rng.choice(TEXTS)).id] = user
            elif choice == 5:
                self.whose[mine.carry(rng.choice(seen).id, **terms).id] = user
            elif choice in (6, 7):
                self.whose[mine.carry(context=rng.choice(PLACES), **terms).id] = user
            elif choice == 8:
                mine.forget(**rng.choice([{"id": rng.choice(own).id}, {"context": rng.choice(PRIVATE)}]))
            elif grants := [grant for grant in mine.grants() if self.whose[grant.id] == user]:
                mine.revoke(rng.choice(grants).id)

    def sights(self, user):
        mine, sights = self.of(user), {}
        sights["history"], sights["grants"] = mine.history(), mine.grants()
        if user is not None:
            sights["export"], sights["count"] = mine.export(), mine.audit().records
        for context in PLACES:
            handle = mine.open(context)
            sights[context] = [handle.recall(limit=3), handle.recall("Dana depot orchard", limit=2), handle.history()]
            sights["hints", context] = mine.elsewhere("Dana in hospital, the depot lease", context=context)
        for reader in READERS:
            sights["findings", reader] = self.gate.check(".\n\n".join(TEXTS), to=reader, memory=mine).to_dict()
        for reader in READERS[::3]:
            brief = gate.brief(reader, "the orchard and the depot", limit=3, memory=mine, gate=self.gate)
            sights["brief", reader] = brief.to_dict()
        return sights


def errors(memory, id, until):
    handle = memory.open("personal")
    uses = [
        lambda: memory.history(id),
        lambda: memory.forget(id),
        lambda: memory.revoke(id),
        lambda: memory.label(id, context="public"),
        lambda: memory.carry(id, to="project/depot", reason="asked", until=until),
        lambda: memory.keep(id, name="kept", reason="asked", owner="sam", until=until),
        lambda: handle.history(id),
        lambda: handle.correct(id, "It is on Monday"),
        lambda: handle.forget(id),
    ]
    raised = []
    for use in uses:
        with pytest.raises(gate.GateError) as caught:
            use()
        raised.append(repr(caught.value))
    return raised


@pytest.mark.parametrize("seed", range(2))
def test_nothing_that_other_users_do_can_be_seen(location, policy, on_day, monkeypatch, seed):  # noqa: F811
    monkeypatch.setenv("GATE_MEMORY", location.path)
    rng = random.Random(seed)
    world = World(policy(f"preferences_travel = {json.dumps(seed % 2 == 0)}"), rng, on_day(0))
    blocked = 0
    for turn, user in enumerate(rng.sample(USERS, len(USERS))):
        world.day = on_day(2 * turn)
        world.add(rng.choice(USERS), rng.choice(COMMON))
        for _ in range(4):
            world.act(user)
        before = world.sights(user)
        for other in rng.choices([other for other in USERS if other != user], k=12):
            world.act(other)
        after = world.sights(user)
        assert after == before

        others = [id for id, whose in world.whose.items() if whose != user]
        assert not [id for id in others if id in repr(after)]
        if user is not None:
            for id in rng.sample(others, 3):
                assert errors(world.of(user), id, world.day) == errors(world.of(user), UNKNOWN, world.day)

        # Seeing nothing at all would pass too, so: each has all that is theirs or common, and just that is guarded.
        stored = [json.loads(line) for line in world.memory.export().splitlines()]
        expected = [row for row in stored if "text" in row and world.whose.get(row["id"], user) == user]
        assert [record.id for record in after["history"]] == [row["id"] for row in expected]
        for text in TEXTS:
            report = world.gate.check(text, memory=world.of(user))
            guarded = {row["id"] for row in expected if row["text"] == text and row["context"] != "public"}
            is_public = any(row["text"] == text and row["context"] == "public" for row in expected)
            assert {finding.source for finding in report.findings} <= guarded
            assert is_public or bool(report.findings) == bool(guarded)
            blocked += not report.ok
    assert blocked > len(USERS)
