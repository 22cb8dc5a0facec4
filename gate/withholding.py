"""Keep the names of protected files out of errors that go to an agent or a shared log."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from gate.errors import PolicyError
from gate.policy.model import Policy

_UNREADABLE = "a file that the policy protects cannot be read; `gate doctor` shows the user which, and the repair"


@contextmanager
def protected_names_withheld(policy: Policy) -> Iterator[None]:
    """An error starts with the file that needs repair. Any but the policy's own is a document or a file of facts."""
    try:
        yield
    except PolicyError as error:
        message = str(error)
        if not os.path.isabs(message) or any(message.startswith(f"{file.path}:") for file in policy.files):
            raise
        raise PolicyError(_UNREADABLE) from None
