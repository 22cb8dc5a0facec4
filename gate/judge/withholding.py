"""Keep the names of protected files out of errors that go to an agent or a shared log."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gate.errors import PolicyError
from gate.policy.model import Policy

_UNREADABLE = "a file that the policy protects cannot be read; `gate doctor` shows the user which, and the repair"


@contextmanager
def protected_names_withheld(policy: Policy, only_if: Callable[[str], object] = bool) -> Iterator[None]:
    """An error starts with the file that needs repair. Any but the policy's own is a document or a file of facts.

    `only_if` narrows this to some messages, such as those that hold a term.
    """
    try:
        yield
    except PolicyError as error:
        message = str(error)
        is_own = any(message.startswith(f"{file.path}:") for file in policy.files)
        if is_own or not os.path.isabs(message) or not only_if(message):
            raise
        raise PolicyError(_UNREADABLE) from None
