"""Audit an archive on a Dask cluster. Needs `dask[distributed]`, and gate on every worker.

    python examples/dask_audit.py POLICY FOLDER [SCHEDULER]

Without a scheduler's address it starts a small cluster on this machine. The workers must see the same files,
and they receive the policy's terms and facts, so use only a cluster that may hold them.
"""

import json
import sys
from pathlib import Path

from dask.distributed import Client, LocalCluster

import gate

BATCH = 64


def check_batch(paths, compiled):
    return [compiled.check(path).to_dict() for path in paths]


def audit(client, compiled, paths):
    """Return one report a file, in the order of `paths`. A file that cannot be checked raises."""
    on_workers = client.scatter(compiled, broadcast=True, hash=False)  # pickled and compiled once a worker
    batches = [paths[start : start + BATCH] for start in range(0, len(paths), BATCH)]
    results = client.gather(client.map(check_batch, batches, compiled=on_workers, pure=False))
    return [report for reports in results for report in reports]


def main(policy, folder, scheduler=None):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    cluster = scheduler or LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with Client(cluster) as client:
        reports = audit(client, gate.Gate.load(policy), paths)
    if not scheduler:
        cluster.close()
    for report in reports:
        print(json.dumps(report))
    return 1 if any(report["verdict"] == "block" for report in reports) else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
