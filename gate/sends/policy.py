"""Which policy governs a command that runs in a folder."""

from gate.policy.load import load_policy
from gate.policy.model import Policy
from gate.sends.model import Repositories
from gate.shell.model import work_tree_of
from gate.system.watch import Watch


def policy_for(folder: str, named: str | None, watch: Watch | None = None) -> Policy:
    """As in the git hooks, one that `gate install git --policy` recorded comes before any that is found."""
    if named is None and work_tree_of(folder) and (repository := Repositories().at(folder)):
        named = repository.recorded_policy()
    return load_policy(named, cwd=folder, watch=watch)
