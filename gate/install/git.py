"""Put the hook scripts where git looks for them, and take them away again."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gate.checker import Checker
from gate.errors import UsageError
from gate.git.holdings import RECORD, note_urls
from gate.git.repository import PROGRAM_KEY, Repository, find_repository
from gate.git.slots import HOOKS, MARK, hook_problem, is_shared, script_at, slot_of, uses_husky
from gate.policy.load import DISPLACED, NO_POLICY, POLICY_KEY, load_policy, recorded_policy
from gate.render.terminal import printable
from gate.system.files import cause_of
from gate.system.paths import is_inside, resolved
from gate.system.shipped import shipped
from gate.system.userdirs import write_private
from gate.system.watch import Watch

EARLIER = ".before-gate"
_USERS = "gate-repositories"  # in a shared hooks folder: who has installed there
_SHELL = r"#! ?((?:\S*/env )?\S*\b(?:ba|da|k|z)?sh(?: -[a-z]+)?)[ \t]*\r?\n"
_READS_ITS_NAME = r"basename[^\n]{0,10}\$\{?0|\$\{0##|/husky\.sh"


def install_git(policy: str | None) -> str:
    if policy == "":
        raise UsageError("the policy's name is empty; give --policy a file, or leave it out")
    repository = _repository_here()
    path = resolved("", policy) if policy else recorded_policy(repository.top, Watch())
    checker = Checker(load_policy(path, cwd=repository.top))  # a broken policy would stop every commit
    program, slots = program_path(), {hook: slot_of(repository, hook) for hook in HOOKS}
    for slot in slots.values():
        if _is_foreign(slot) and os.path.lexists(_earlier(slot)) and script_at(slot) != script_at(_earlier(slot)):
            raise UsageError(f"another hook has replaced ours at {slot}; merge {_earlier(slot)} into it or delete that")
    with _writing(repository):
        os.makedirs(repository.hooks_folder, exist_ok=True)
        repository.change_setting(PROGRAM_KEY, program)
        if policy:
            repository.change_setting(POLICY_KEY, path)
        lines = [f"{hook}: {_place(repository, hook, slot)}" for hook, slot in slots.items()]
        if is_shared(repository):
            _list_user(repository, present=True)
        note_urls(repository)
    if problem := next(filter(None, (hook_problem(repository, hook) for hook in HOOKS)), None):
        raise UsageError(f"the hooks are in place, but git would not run them: {problem}; repair that")
    lines += _remarks(repository, os.path.dirname(slots["pre-commit"]))
    files = [file.path for file in checker.policy.files]
    lines.append(f"policy: {path or ', '.join(files) or NO_POLICY}")
    if load_policy(cwd=repository.top).displaces_private:
        lines.append(f"note: {DISPLACED}")
    if not path and os.environ.get("GATE_POLICY"):
        lines.append("note: a GUI client may not have GATE_POLICY; --policy records the file for every client")
    return "".join(f"{printable(line)}\n" for line in [*lines, *describe_remotes(repository, checker)])


def uninstall_git() -> str:
    repository = _repository_here()
    with _writing(repository):
        if is_shared(repository) and _list_user(repository, present=False):
            lines = [f"switched off here; the scripts stay in {repository.hooks_folder} for your other repositories"]
        else:
            lines = [f"{hook}: {_remove(slot_of(repository, hook))}" for hook in HOOKS]
        # Other worktrees share the settings, and may have a hooks folder of their own.
        if is_shared(repository) or not _installed_in_other_worktree(repository):
            repository.change_setting(PROGRAM_KEY, None)
            repository.change_setting(POLICY_KEY, None)
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(repository.common_folder, RECORD))
    return "".join(f"{printable(line)}\n" for line in lines)


def describe_remotes(repository: Repository, checker: Checker) -> list[str]:
    lines = []
    for remote in repository.remotes:
        for url in repository.push_urls(remote):
            readers = checker.readers(found=[url])
            names = " and ".join(
                "public (no audience claims it)"
                if r.unclaimed
                else f"{r.name}, reads {', '.join(r.reads) or 'nothing'}"
                for r in readers
            )
            lines.append(f"remote {remote} ({readers[0].recipient or 'not a URL that the gate can read'}): {names}")
    return lines or ["no remote yet, so commits are checked for the public"]


def _repository_here() -> Repository:
    if repository := find_repository():
        return repository
    raise UsageError("this folder is not a git repository; change to one, or run `git init`")


@contextmanager
def _writing(repository: Repository) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        repair = "make it a writable folder, or correct core.hooksPath"
        raise UsageError(f"{repository.hooks_folder}: {cause_of(error)}; {repair}") from None


def program_path() -> str:
    running = sys.argv[0] if os.path.basename(sys.argv[0]) in ("gate", "gate.exe") else None
    found = running or shutil.which("gate", path=os.path.dirname(sys.executable)) or shutil.which("gate")
    if not found:
        raise UsageError("the hooks need the `gate` command; install the package with pip or pipx")
    return os.path.abspath(found)


def _earlier(slot: str) -> str:
    return slot.removesuffix(".legacy") + EARLIER


def _is_foreign(slot: str) -> bool:
    return os.path.lexists(slot) and MARK not in script_at(slot)


def _place(repository: Repository, hook: str, slot: str) -> str:
    if _is_foreign(slot):
        os.replace(slot, _earlier(slot))
    script = script_at(shipped("hooks", "git", hook))
    script = script.replace("earlier_shell=''", f"earlier_shell='{_shell_for(repository, _earlier(slot))}'")
    if is_shared(repository):
        script = script.replace("only_where_installed=no", "only_where_installed=yes")
    kept = f"; the earlier hook still runs, as {hook}{EARLIER}" if os.path.lexists(_earlier(slot)) else ""
    if script_at(slot) == script and os.access(slot, os.X_OK):
        return f"already in {slot}{kept}"
    write_private(slot, script.encode())
    os.chmod(slot, 0o755)  # everyone who commits in this repository must be able to run it
    return f"installed in {slot}{kept}"


def _shell_for(repository: Repository, earlier: str) -> str:
    """A script that serves several hooks tells them apart by its name, which running it as a file would change."""
    script = script_at(earlier)
    if script and uses_husky(repository):
        return "sh -e"  # as husky runs it, executable or not
    shell = re.match(_SHELL, script)
    by_name = shell and "'" not in shell[1] and re.search(_READS_ITS_NAME, script) and os.access(earlier, os.X_OK)
    return shell[1] if shell and by_name else ""


def _remove(slot: str) -> str:
    if MARK not in script_at(slot):
        return "not installed"
    if os.path.lexists(_earlier(slot)):
        os.replace(_earlier(slot), slot)
        return "removed; the earlier hook is back"
    os.unlink(slot)
    return "removed"


def _remarks(repository: Repository, folder: str) -> list[str]:
    if is_shared(repository):
        return ["note: core.hooksPath is global; in your other repositories these scripts only run the earlier hooks"]
    if repository.has_work_tree and is_inside(folder, repository.top) and not is_inside(folder, repository.git_folder):
        return [f"note: the scripts are in the work tree; commit them, with any *{EARLIER}, only if everyone has gate"]
    if any("lefthook" in script_at(os.path.join(folder, hook + EARLIER)) for hook in HOOKS):
        return ["note: lefthook drops these scripts when it next writes its hooks; call `gate hook` from lefthook.yml"]
    return []


def _list_user(repository: Repository, *, present: bool) -> bool:
    """Enter or strike this repository, and return whether any still uses the shared folder."""
    path = os.path.join(repository.hooks_folder, _USERS)
    before = set(script_at(path).split("\n")) - {""}
    users = {user for user in before if os.path.isdir(user) and user != repository.common_folder}
    if present:
        users.add(repository.common_folder)
    if users and users != before:
        write_private(path, os.fsencode("".join(f"{user}\n" for user in sorted(users))))
    elif before and not users:
        os.unlink(path)
    return bool(users)


def _installed_in_other_worktree(repository: Repository) -> bool:
    listed = repository.lines("worktree", "list", "--porcelain")
    tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    others = (Repository(top) for top in tops if os.path.exists(os.path.join(top, ".git")))
    return any(MARK in script_at(slot_of(other, hook)) for other in others for hook in HOOKS)
