"""Put the hook scripts where git looks for them, and take them away again."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from gate.checker import Checker
from gate.errors import PolicyError, UsageError
from gate.git.holdings import RECORD, note_urls
from gate.git.proof import try_hook
from gate.git.repository import PROGRAM_KEY, Repository, find_repository
from gate.git.slots import EARLIER, HOOKS, MARK, calls_gate, hook_problem, is_shared, script_at, slot_of, uses_husky
from gate.install import git_lines
from gate.policy.load import DISPLACED, NO_POLICY, POLICY_KEY, REQUIRED, TEAM_KEY, load_policy
from gate.render.terminal import printable
from gate.system.files import cause_of
from gate.system.paths import is_inside, resolved
from gate.system.shipped import shipped
from gate.system.userdirs import write_private

_USERS = "gate-repositories"  # in a shared hooks folder: who has installed there
_SHELL = r"#! ?((?:\S*/env )?\S*\b(?:ba|da|k|z)?sh(?: -[a-z]+)?)[ \t]*\r?\n"
_READS_ITS_NAME = r"basename[^\n]{0,10}\$\{?0|\$\{0##|/husky\.sh"


def install_git(policy: str | None, team: str | None = None) -> str:
    """`policy` is to hold alone, and `team` beside the user's own."""
    if "" in (policy, team):
        raise UsageError("the policy's name is empty; give --policy or --team a file, or leave it out")
    if policy and team:
        raise UsageError("--policy holds alone, and --team holds beside your private policy; give one of them")
    repository = _repository_here()
    path, team_path = (resolved("", name) if name else None for name in (policy, team))
    checker: Checker | PolicyError
    try:
        checker = Checker(load_policy(path, cwd=repository.top, team=team_path))
    except PolicyError as error:
        if REQUIRED not in str(error):  # the hooks would stop every commit, which only `required` asks for
            raise
        checker = error
    program, slots = program_path(), {hook: slot_of(repository, hook) for hook in HOOKS}
    own = {hook: slot for hook, slot in slots.items() if _may_write(repository, slot)}
    for slot in own.values():
        if _is_foreign(slot) and os.path.lexists(_earlier(slot)) and script_at(slot) != script_at(_earlier(slot)):
            raise UsageError(f"another hook has replaced ours at {slot}; merge {_earlier(slot)} into it or delete that")
    with _writing(repository):
        repository.change_setting(PROGRAM_KEY, program)
        if policy or team:
            repository.change_setting(POLICY_KEY, path)
            repository.change_setting(TEAM_KEY, team_path)
        lines = [f"{hook}: {_place(repository, hook, slot)}" for hook, slot in own.items()]
        if is_shared(repository):
            _list_user(repository, present=True)
        note_urls(repository)
    if isinstance(checker, PolicyError):
        step = _step_left(repository, [hook for hook in HOOKS if hook not in own])
        raise PolicyError(
            "\n".join([str(checker), *(step or ["The hooks are installed, and stop commits until then."])])
        )
    lines += _remarks(repository, list(own.values()))
    lines += _policy_lines(repository)
    lines += describe_remotes(repository, checker)
    lines += _step_left(repository, [hook for hook in HOOKS if hook not in own]) or _proof(repository, checker)
    return "".join(f"{printable(line)}\n" for line in lines)


def _may_write(repository: Repository, slot: str) -> bool:
    """What the team shares is not ours to change, and a new file beside husky's would soon be committed."""
    if uses_husky(repository):
        return False
    folder = os.path.realpath(os.path.dirname(slot))
    path = os.path.join(folder, os.path.basename(slot))
    return not (_is_in_work_tree(repository, folder) and repository.git("--literal-pathspecs", "ls-files", path))


def _is_in_work_tree(repository: Repository, path: str) -> bool:
    return repository.has_work_tree and is_inside(path, repository.top) and not is_inside(path, repository.git_folder)


def _policy_lines(repository: Repository) -> Iterator[str]:
    policy, recorded = load_policy(cwd=repository.top), repository.setting(POLICY_KEY)
    yield f"policy: {recorded or ', '.join(file.path for file in policy.files) or NO_POLICY}"
    if policy.displaces_private:
        yield f"note: {DISPLACED}"
    if not recorded and os.environ.get("GATE_POLICY"):
        yield "note: a GUI client may not have GATE_POLICY; --policy records the file for every client"


def _step_left(repository: Repository, hooks: Sequence[str]) -> list[str]:
    """`hooks` are those whose files belong to the team or to another tool."""
    lines = []
    for hook in hooks:
        script = script_at(slot := slot_of(repository, hook))
        if MARK not in script and not calls_gate(script, hook):
            lines.append(f"at the top of {slot}, below any #! line:")
            lines.append(git_lines.shell_line(hook))
    if not lines:
        return []
    step = "one step is left, and until then the gate is off. Add these lines, commit them, and run `gate doctor`."
    return [step, "They do nothing for a teammate who has not run `gate install git`.", *lines]


def _proof(repository: Repository, checker: Checker) -> list[str]:
    if problem := next(filter(None, (hook_problem(repository, hook) for hook in HOOKS)), None):
        raise UsageError(f"the hooks are in place, but git would not run them: {problem}; repair that")
    untried = []
    for hook in HOOKS:
        level, outcome = try_hook(repository, checker, hook)
        if level == "problem":
            raise UsageError(f"the {hook} hook is in place, but {outcome}; repair {slot_of(repository, hook)}")
        if level == "warning":
            untried.append(f"{hook}: {outcome}")
    return untried or ["proof: each hook stopped a made-up leak"]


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
            repository.change_setting(TEAM_KEY, None)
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
    os.makedirs(repository.hooks_folder, exist_ok=True)
    if _is_foreign(slot):
        os.replace(slot, _earlier(slot))
    script = script_at(shipped("hooks", "git", hook))
    script = script.replace("earlier_shell=''", f"earlier_shell='{_shell_for(_earlier(slot))}'")
    if is_shared(repository):
        script = script.replace("only_where_installed=no", "only_where_installed=yes")
    kept = f"; the earlier hook still runs, as {hook}{EARLIER}" if os.path.lexists(_earlier(slot)) else ""
    if script_at(slot) == script and os.access(slot, os.X_OK):
        return f"already in {slot}{kept}"
    write_private(slot, script.encode())
    os.chmod(slot, 0o755)  # everyone who commits in this repository must be able to run it
    return f"installed in {slot}{kept}"


def _shell_for(earlier: str) -> str:
    """A script that serves several hooks tells them apart by its name, which running it as a file would change."""
    script = script_at(earlier)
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


def _remarks(repository: Repository, written: Sequence[str]) -> list[str]:
    if not written:
        return []
    if is_shared(repository):
        return ["note: core.hooksPath is global; in your other repositories these scripts only run the earlier hooks"]
    if _is_in_work_tree(repository, os.path.dirname(written[0])):
        return [f"note: the scripts are in the work tree; commit them, with any *{EARLIER}, only if everyone has gate"]
    if any("lefthook" in script_at(_earlier(slot)) for slot in written):
        note = "note: lefthook drops these scripts when it next writes its hooks; add this to lefthook-local.yml:"
        return [note, *git_lines.LEFTHOOK]
    if os.path.isdir(os.path.join(repository.top, ".husky")):
        return ["note: husky will lead git away from these scripts at the next `npm install`; run this again after it"]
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
    return any(MARK in script_at(slot_of(other, hook)) for other in repository.other_worktrees() for hook in HOOKS)
