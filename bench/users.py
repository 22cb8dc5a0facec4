"""Time one user's check and recall in a store of many users, and in a store of that user alone.

    python bench/users.py [--users 10000] [--facts 100] [--texts 2000] [--turns 10] [--only sqlite|postgres]

Analysing a million different texts would take most of the run, so each user's facts are drawn from --texts of them.
Thousands of other users' records therefore match every query, which is the hard case for the filter. Users write in
--turns turns, so one user's records lie apart. Postgres is a throwaway server on loopback, as in the tests.

The two stores are asked in turn, for three rounds of 100 calls. CPU time includes that of the server's processes.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil
from workload import drafts, made_up_facts, prose

import gate
from gate.memory.records import Record
from gate.memory.store import backend_for
from gate.policy.model import MemorySettings, StoreLocation

RUNS, ROUNDS, AT_ONCE = 100, 3, 100_000
SIZE = "SELECT pg_database_size(current_database())"
WRITTEN = "personal", "bench", "2020-01-01T00:00:00Z", "bench", "bench", "2099-01-01"


def fill(path, facts_by_user, turns):
    location = StoreLocation(path, required=False, foreign=False)
    store = backend_for(location).open_store(location, MemorySettings({}))
    records = (
        Record(f"m{user}-{number}", facts[number], *WRITTEN, user=user)
        for turn in range(turns)
        for user, facts in facts_by_user.items()
        for number in range(turn, len(facts), turns)
    )
    while some := list(islice(records, AT_ONCE)):
        with store.writing(create=True, texts={record.text for record in some}) as held:
            held.add(some)


def jobs_for(path, user, policy):
    """Each job takes one of the user's facts and a passage of prose, and says whether it found what it should."""
    checker, memory = gate.Gate.load(policy), gate.Memory(path, policy=policy).for_user(user)

    def leaks(draft):
        return any(
            finding.rule.startswith("fact") for finding in checker.check(draft, "public", memory=memory).findings
        )

    def recalls(fact):
        words = fact.split()
        return any(record.text == fact for record in memory.open("personal").recall(" ".join(words[:1] + words[-5:-3])))

    return {
        "check of a clean line": lambda _, passage: not leaks(passage[:120]),
        "check of a line that is a fact": lambda fact, _: leaks(fact),
        "check of 2,048 characters with a fact": lambda fact, passage: leaks(f"{fact}. {passage}"[:2048]),
        "recall by three of a fact's words": lambda fact, _: recalls(fact),
    }


def cpu_seconds(server):
    """Of this process, and of those that serve its connections."""
    pids = server.admin("SELECT pid FROM pg_stat_activity WHERE application_name = 'gate'") if server else []
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for (pid,) in pids) + time.process_time()


def timed(job, inputs, server):
    """Return the mean CPU time and the median elapsed time, in milliseconds."""
    assert job(*inputs[0])  # and it connects
    before, elapsed = cpu_seconds(server), []
    for each in inputs:
        started = time.perf_counter()
        assert job(*each)
        elapsed.append(time.perf_counter() - started)
    return (cpu_seconds(server) - before) / len(inputs) * 1e3, statistics.median(elapsed) * 1e3


def measure(name, paths, facts_by_user, turns, policy, server=None):
    user = list(facts_by_user)[len(facts_by_user) // 2]
    started, facts = time.perf_counter(), facts_by_user[user]
    fill(paths[0], facts_by_user, turns)
    fill(paths[1], {user: facts}, turns)
    size = server.admin(SIZE, paths[0])[0][0] if server else os.path.getsize(paths[0])
    print(f"{name}: {size / 1e6:,.0f} MB, filled in {time.perf_counter() - started:.0f} s")
    print(f"  CPU (elapsed) ms among all users and alone, and the ratio of CPU; the load is {os.getloadavg()[0]:.1f}")
    stores = [jobs_for(path, user, policy) for path in paths]
    inputs = [(facts[run % len(facts)], passage) for run, passage in enumerate(drafts(prose(), "", RUNS))]
    for job in stores[0]:
        rounds = [[timed(jobs[job], inputs, server) for jobs in stores] for _ in range(ROUNDS)]
        medians = [list(map(statistics.median, zip(*taken, strict=True))) for taken in zip(*rounds, strict=True)]
        figures = (f"{cpu:6.1f} ({elapsed:5.1f})" for cpu, elapsed in medians)
        print(f"  {job:40}", *figures, f"{medians[0][0] / medians[1][0]:5.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--facts", type=int, default=100, help="of each user")
    parser.add_argument("--texts", type=int, default=2000)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--only", choices=("sqlite", "postgres"))
    options = parser.parse_args()
    os.environ.pop("GATE_MEMORY", None)
    texts, rng = made_up_facts(options.texts, prose()), random.Random(4)
    people = {f"user-{number}": rng.sample(texts, options.facts) for number in range(options.users)}
    with tempfile.TemporaryDirectory() as folder:
        (policy := Path(folder, "empty.toml")).write_text("version = 1\n")
        if options.only != "postgres":
            measure("SQLite", [f"{folder}/crowded.db", f"{folder}/alone.db"], people, options.turns, policy)
        if options.only != "sqlite":
            sys.path.append(str(Path(__file__).parent.parent))
            from tests.postgres_server import Server

            with Server(durable=True) as server:
                measure(
                    "Postgres", [server.new_database(), server.new_database()], people, options.turns, policy, server
                )
