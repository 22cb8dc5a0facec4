"""`gate allow`: write one narrow exception into the policy that can release the finding."""

import os
from collections.abc import Iterator
from datetime import date
from typing import Annotated

from typer import Argument, Option

from gate.audience.contexts import PUBLIC
from gate.checker import Checker
from gate.cli import PASSED, console
from gate.cli.options import PolicyPath
from gate.cli.rules import policy_causes
from gate.detect.rules.packs import builtin_rules
from gate.errors import UsageError
from gate.judge.rulings import names_rule, names_source
from gate.match import Cause
from gate.memory.store import backend_for
from gate.memory.values import Selector
from gate.notes.listing import Listing
from gate.policy.edit import Entry, add_allowance, as_toml
from gate.policy.ids import is_positional
from gate.policy.load import load_policy
from gate.policy.model import Policy
from gate.render.terminal import printable
from gate.system import clock
from gate.system.paths import resolved, work_tree_of
from gate.system.shipped import shipped_table
from gate.system.userdirs import private_policy_path
from gate.text.fold import fold
from gate.text.squeeze import squeeze


def allow(
    name: Annotated[str, Argument(metavar="ID", help="The rule, fact or document, as the block names it.")],
    reason: Annotated[str, Option("--reason", metavar="TEXT", help="Why this is no leak.")],
    to: Annotated[list[str] | None, Option("--to", metavar="RECIPIENT", help="Only to this reader.")] = None,
    paths: Annotated[list[str] | None, Option("--path", metavar="GLOB", help="Only in these files.")] = None,
    commits: Annotated[list[str] | None, Option("--commit", metavar="SHA", help="Only in this commit.")] = None,
    phrase: Annotated[str | None, Option("--phrase", metavar="TEXT", help="Only inside these words.")] = None,
    until: Annotated[str | None, Option("--until", metavar="DATE", help="The last day, as 2027-06-30.")] = None,
    everywhere: Annotated[bool, Option("--everywhere", help="Release it to everyone, in any text.")] = False,
    policy: PolicyPath = None,
) -> int:
    """Write one narrow exception to the policy. It holds only where every limit that you give fits."""
    checker = Checker(load_policy(policy))
    key, cause = _named(name, checker)
    is_placed = bool(paths or commits) or (phrase is not None and not _is_bare_term(phrase, checker))
    is_limited = is_placed or bool(to)
    if everywhere and is_limited:
        raise UsageError("--everywhere contradicts --to, --path, --commit and --phrase; give one or the other")
    if not (everywhere or is_limited):
        raise UsageError("say where it holds, with --to, --path, --commit or a longer --phrase; or pass --everywhere")
    if to and any(reader.is_barred_from(cause.context) for reader in checker.readers(to)):
        raise UsageError("nothing opens personal matters to a shared space; correct or forget that entry instead")
    target = _file_for(cause, checker.policy)
    given = {
        key: name,
        "phrase": phrase,
        "to": to or None,
        "paths": [_glob_in(target, glob) for glob in paths or ()] or None,
        "commits": commits or None,
        "until": None if until is None else _last_day(until),
        "reason": reason,
    }
    _write(target, {field: value for field, value in given.items() if value is not None}, checker.policy)
    if not is_placed and PUBLIC in map(str.lower, to or ()):
        console.notify("this releases it in any text, to every reader that no audience claims")
    return PASSED


def _named(name: str, checker: Checker) -> tuple[str, Cause]:
    """Return the key under which an allowance gives this id, and what the id stands for."""
    for cause in _causes(name, checker):
        key = "source" if names_source(name, cause) else "rule"
        if key == "source" or names_rule(name, cause):
            if is_positional(name, cause):
                lasting = cause.source or cause.rule
                raise UsageError(f"that id counts lines or entries, so an edit would move it; use {lasting}")
            return key, cause
    raise UsageError("no rule, policy entry, fact or document has that id; copy it from the block")


def _causes(name: str, checker: Checker) -> Iterator[Cause]:
    """Yield all that an id may stand for, the cheapest first."""
    policy = checker.policy
    for rule in (*shipped_table("detectors.toml"), *(rule.cause.rule for rule in builtin_rules())):
        yield Cause(rule, 0, "block", None, "", foreign=policy.only_found)
    yield from policy_causes(policy)
    yield from (fact.cause for fact in checker.evidence.live_facts())
    for listing in map(Listing, policy.documents):
        cause = listing.entry.cause
        for path in listing.stamps():
            # A document's sections may each have a context of their own.
            yield cause._replace(source=":".join(filter(None, (cause.source, listing.name(path)))), context=None)
    for location in policy.stores:
        with backend_for(location).open_store(location, policy.memory).reading() as store:
            records = store.records(Selector(ids=[name]))
        yield from (Cause("fact", 1, "block", r.context, "", source=r.id, foreign=location.foreign) for r in records)


def _is_bare_term(phrase: str, checker: Checker) -> bool:
    """A phrase that is only the term would release it everywhere."""
    spellings = (spelling for term in checker.policy.terms for spelling in term.spellings)
    return squeeze(fold(phrase)) in (squeeze(fold(spelling)) for spelling in spellings)


def _file_for(cause: Cause, policy: Policy) -> str:
    """The private policy can release anything, and is not published. A found one releases only its own entries."""
    for layer in ("private", "named"):
        if paths := [file.path for file in policy.files if file.layer == layer]:
            return paths[0]
    return policy.files[0].path if policy.files and cause.foreign else private_policy_path()


def _glob_in(policy_path: str, typed: str) -> str:
    """A path is typed from the current folder, and written from the policy's if it lies below that."""
    if not typed.strip():
        raise UsageError("--path is empty; name a file, a folder or a glob")
    whole, folder = resolved("", typed), os.path.dirname(policy_path)
    for top in (os.path.realpath(folder), folder):
        if os.path.join(whole, "").startswith(os.path.join(top, "")):
            return "**" if whole == top else os.path.relpath(whole, top).replace(os.sep, "/")
    return whole.replace(os.sep, "/")


def _last_day(typed: str) -> str:
    try:
        day = date.fromisoformat(typed).isoformat()
    except ValueError:
        raise UsageError("--until: write the date as 2027-06-30") from None
    if day < clock.today():
        raise UsageError("--until: that day has passed; give today or a later one")
    return day


def _write(target: str, entry: Entry, policy: Policy) -> None:
    if not add_allowance(target, entry):
        console.write(f"{printable(target)} has this exception already\n")
        return
    lines = [f"added to {target}:", *as_toml(entry).split("\n")]
    console.write("\n".join(map(printable, lines)))
    if work_tree_of(os.path.dirname(os.path.realpath(target))):
        console.notify("that file is in a repository: once it is committed, its readers see every word above")
    if policy.only_found and target == private_policy_path():
        console.notify(
            f"only a private policy can release this, so one was made. {policy.files[0].path} still adds protection,"
            " but loosens no built-in rule unless you list its folder under `trust` there"
        )
