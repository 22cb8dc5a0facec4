import json

import pytest

from tests.git.scratch import gate, policy, repo  # noqa: F401


@pytest.fixture
def found(gate):  # noqa: F811
    """Run `gate check` and return (id, part, rule, line) for each finding."""

    def findings(*arguments):
        outcome = gate("check", *(arguments or ["--staged"]), "--format", "json")
        assert outcome.code in (0, 1), outcome.err
        reports = [json.loads(line) for line in outcome.out.split("\n")[:-1]]
        assert outcome.code == any(report["verdict"] == "block" for report in reports)
        return [(r["id"], f["part"], f["rule"], f["line"]) for r in reports for f in r["findings"]]

    return findings


@pytest.fixture
def hooked(repo, gate):  # noqa: F811
    assert gate("install", "git").code == 0
    return repo
