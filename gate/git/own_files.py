"""Recognise the gate's own files in a commit. They hold the very things that it guards."""

import os
from functools import cached_property

from gate.errors import PolicyError
from gate.git.changes import read_bounded
from gate.match import Cause
from gate.policy.load import POLICY_NAME
from gate.policy.model import Policy, PolicyFile
from gate.policy.parse import parse_file

_STORE = Cause("fact.memory-store", 1, "block", None, "a memory store goes to nobody; keep it out of the repository")
_POLICY_MESSAGE = "this policy file lists what {reader} may not be told; keep it out of the repository"
_SIDE_FILES = ("-wal", "-journal")


class OwnFiles:
    def __init__(self, policy: Policy, top: str) -> None:
        self._policy, self._top = policy, top

    def causes(self, path: str, content: bytes) -> list[Cause]:
        if _is_store(content) or (path.endswith(_SIDE_FILES) and self._is_store_here(path.rpartition("-")[0])):
            return [_STORE]
        return self._policy_causes(path, content)

    def _is_store_here(self, path: str) -> bool:
        try:
            with open(os.path.join(self._top, path), "rb") as file:
                return _is_store(file.read(100))
        except OSError:
            return False

    @cached_property
    def _loaded(self) -> list[tuple[PolicyFile, str, int]]:
        """Each file of the policy, with its path as git would spell it, and its size."""
        files = [file for file in self._policy.files if os.path.isfile(file.path)]
        inside = os.path.join(self._top, "")
        paths = [os.path.realpath(file.path).removeprefix(inside).replace(os.sep, "/") for file in files]
        return [(file, path, os.path.getsize(file.path)) for file, path in zip(files, paths, strict=True)]

    def _policy_causes(self, path: str, content: bytes) -> list[Cause]:
        """What counts is what this version lists, which need not be the one in force. A copy has any name."""
        copies = (file for file, _, size in self._loaded if size == len(content) and read_bounded(file.path) == content)
        copied = next(copies, None)
        file = copied or next((file for file, place, _ in self._loaded if place == path), None)
        if not content.strip() or (file is None and path != POLICY_NAME):
            return []
        name = copied.path if copied else os.path.join(self._top, ".git", path)  # it names a slot in the cache
        try:
            table = parse_file(name, content)
            listed = [*table["terms"], *(fact for fact in table["facts"] if fact["text"])]
            contexts = sorted({entry["context"] for entry in listed})
        except PolicyError:
            contexts = list(file.contexts) if file else []
        foreign = file.layer == "found" if file else self._policy.only_found
        return [Cause("document.policy-file", 1, "block", name, _POLICY_MESSAGE, foreign=foreign) for name in contexts]


def _is_store(content: bytes) -> bool:
    return content.startswith(b"SQLite format 3\0") and content[68:72] == b"GATE"  # its application id
