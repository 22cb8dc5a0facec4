"""`gate suggest`."""

from gate.cli.options import PolicyPath
from gate.errors import UsageError


def suggest(policy: PolicyPath = None) -> int:
    """Print policy entries to review, for the likely codenames and identifiers in your documents."""
    raise UsageError("this build cannot suggest entries")
