"""Tell whether a person reads a stream. Only a person is shown how to release a block."""

import os
import sys
from typing import TextIO

# What coding agents and CI services set for the commands that they run.
UNATTENDED = (
    "AGENT", "AI_AGENT", "CLAUDECODE", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE", "CI", "GITHUB_ACTIONS", "JENKINS_URL", "TF_BUILD",
)  # fmt: skip


def is_person(stream: TextIO) -> bool:
    """A report that was asked for may go to a pager. What a hook or filter says off a terminal may go anywhere."""
    return (stream is sys.stdout or stream.isatty()) and not any(map(os.environ.get, UNATTENDED))
