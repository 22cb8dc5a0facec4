"""A validated policy as plain values. Every path in it is absolute, unless its field says otherwise."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gate.audience.readers import Allowance, Authority, DeclaredAudience
from gate.detect.patterns import Pattern
from gate.detect.terms.find import Term
from gate.match import Cause
from gate.system.locations import is_url, shown

# A pickled Gate names all of a policy's values as living here.
__all__ = [
    "Allowance", "Authority", "DeclaredAudience", "Examples", "FileSet", "MemorySettings", "Pattern", "Policy",
    "PolicyFile", "StandingFact", "Store", "StoreLocation", "Term",
]  # fmt: skip


class StandingFact(NamedTuple):
    text: str
    cause: Cause


class FileSet(NamedTuple):
    """`[[documents]]`, or `[[facts]]` with `paths`."""

    folder: str  # the folder of the policy file
    globs: Sequence[str]  # relative to `folder` unless absolute; `~` is expanded
    cause: Cause  # its source is the entry's id, if it has one
    place: str


class Examples(NamedTuple):
    place: str
    cause: Cause
    spellings: Sequence[str]  # for a term, whose rule id may be derived from them
    must_match: Sequence[str]
    must_not_match: Sequence[str]


class StoreLocation(NamedTuple):
    path: str  # or a URL with its password, so a message names it through `shown`
    required: bool  # it was named, so its absence is an error
    foreign: bool  # named by a found policy that is not trusted

    def __repr__(self) -> str:
        return f"StoreLocation(path={shown(self.path)!r}, required={self.required}, foreign={self.foreign})"

    def is_expected(self) -> bool:
        """A database is taken to be there, since only a connection could tell."""
        return is_url(self.path) or os.path.lexists(self.path)


Store = StoreLocation  # as release 0.1 pickled it


class MemorySettings(NamedTuple):
    retention_days: Mapping[str, int]  # by kind of context; only what the policy sets
    preferences_travel: bool = False
    backup_days: int | None = None


class MeaningSettings(NamedTuple):
    """`[meaning]`, switched on. A model is a name on the hub, or the absolute path of a folder."""

    embedder: str
    model: str
    hooks: bool = False
    seconds: int = 120
    withdraws: bool = True  # not if only an untrusted found policy asks for the stage, beside the user's own
    multilingual: bool = False


class PolicyFile(NamedTuple):
    path: str
    layer: str  # named, private, team, found or trusted
    contexts: Sequence[str]  # of the terms, patterns and facts that it spells out
    terms: int
    patterns: int
    facts: int
    documents: int
    notices: Sequence[str] = ()  # what was ambiguous or left out in a list
    first_terms: Sequence[str] = ()  # a few, as they were understood


class Policy(NamedTuple):
    files: Sequence[PolicyFile]
    terms: Sequence[Term]
    patterns: Sequence[Pattern]
    facts: Sequence[StandingFact]
    fact_files: Sequence[FileSet]
    documents: Sequence[FileSet]
    examples: Sequence[Examples]
    own: Authority  # the named or private policy's, with a trusted found one's
    combined: Authority  # `own` and an untrusted found policy's; it judges only foreign causes
    only_found: bool  # with no private policy, a found one governs built-in rules and a call's facts too
    rule_actions: Sequence[Mapping[str, str]]  # `[rules]`: the first governs, later ones only tighten
    strict: bool
    stores: Sequence[StoreLocation]  # all are guarded; `gate memory` uses the first
    memory: MemorySettings
    folders: Mapping[str, str]  # folder -> context
    pr_files: Sequence[str]  # `[git]`: globs, beside the built-in ones
    send_tools: Sequence[str]  # `[agent]`: globs on tool names, beside the built-in ones
    ignore_tools: Sequence[str]
    displaces_private: bool = False  # it is a repository's recorded policy, and the user has one of their own
    ocr: bool = False  # `[input]`
    meaning: MeaningSettings | None = None
    send_programs: Sequence[str] = ()  # `[agent]`
