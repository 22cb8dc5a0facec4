"""The names and addresses that git stores with a commit or tag."""

import os
import re
from collections.abc import Mapping

from gate.draft import Draft
from gate.formats.decode import decode
from gate.formats.drafts import with_texts
from gate.git.repository import Repository

ROLES = ("author", "committer", "tagger")


def with_people(draft: Draft, headers: Mapping[str, bytes]) -> Draft:
    """Add a part for each person, named after their first role."""
    roles: dict[str, str] = {}
    for role in ROLES:
        if role in headers:
            written = headers[role].rpartition(b">")[0] + b">"  # without the date
            roles.setdefault(decode(written, os.fsdecode(headers.get("encoding", b""))).text, role)
    return with_texts(draft, {role: person for person, role in roles.items()}, "code")


def people_of_next_commit(repository: Repository) -> dict[str, bytes]:
    """In a hook, git has already applied `--author` and `--amend`."""
    listed = re.findall(rb"(?m)^GIT_(AUTHOR|COMMITTER)_IDENT=(.*)", repository.git("var", "-l"))
    return {role.decode().lower(): person for role, person in listed}
