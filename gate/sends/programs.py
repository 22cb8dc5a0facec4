"""Choose the reader for a program, and ask it what one call would send."""

import os
from functools import cache
from typing import TYPE_CHECKING

from gate.shell.model import Call, Send, is_known, programs

if TYPE_CHECKING:
    from gate.git.repository import Repository


def send_of(call: Call) -> Send | None:
    """Return None for a program that is not known, or a use of it that sends no text."""
    program = call.program
    if program == "gh":
        from gate.sends.gh import read_gh

        return read_gh(call)
    if program == "git":
        from gate.sends.git import read_git

        return read_git(call)
    if program in ("curl", "wget"):
        from gate.sends.http import read_request

        return read_request(call)
    for kind in ("sendmail", "mail", "mutt"):
        if program in programs(kind):
            from gate.sends.mail import read_mailer

            return read_mailer(call, kind)
    return None


@cache  # for one command line: whoever starts on another clears it
def repository_at(folder: str) -> "Repository | None":
    """A folder that is unknown, or does not exist yet, has no remotes that anyone could have claimed."""
    from gate.git.repository import find_repository

    return find_repository(folder) if is_known(folder) and os.path.isdir(folder) else None
