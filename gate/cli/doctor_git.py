"""The section of `gate doctor` on git's hooks."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator

from gate.checker import Checker
from gate.cli.doctor_lines import Line
from gate.git import lfs
from gate.git.proof import try_hook
from gate.git.repository import PROGRAM_KEY, Repository
from gate.git.slots import EARLIER, FRAMEWORK_MARK, HOOKS, MARK, hook_problem, script_at, slot_of

_LEFTHOOK_FILES = [
    f"{dot}lefthook{local}.{kind}" for dot in ("", ".") for local in ("", "-local") for kind in ("yml", "yaml")
]
# Each hook manager, what its own hook says, and the files in which it is told to call the gate.
_MANAGERS = (
    ("the pre-commit framework", FRAMEWORK_MARK, (".pre-commit-config.yaml",)),
    ("lefthook", "lefthook", _LEFTHOOK_FILES),
)


def hook_lines(repository: Repository | None, checker: Checker | None) -> Iterator[Line]:
    """Without a checker the policy is broken, so a trial would only say that again."""
    if repository is None:
        yield "note", "this folder is in no git repository"
        return
    for hook in HOOKS:
        yield _hook(repository, checker, hook)
    program = repository.setting(PROGRAM_KEY)
    if any(MARK in script_at(slot_of(repository, hook)) for hook in HOOKS) and not shutil.which(program or ""):
        cause = "the hooks do not know where the gate is, so a GUI client cannot commit"
        yield "problem", f"{cause}; run `gate install git`"
    if lfs.holds_objects(repository):
        yield _lfs(repository)
    for other in repository.other_worktrees():
        if other.hooks_folder != repository.hooks_folder and any(hook_problem(other, hook) for hook in HOOKS):
            yield "warning", f"the worktree {other.top} has its own hooks, without the gate; run `gate doctor` there"
    for name in _submodules(repository):
        inner = Repository(os.path.join(repository.top, name))
        if any(hook_problem(inner, hook) for hook in HOOKS):
            yield "note", f"the submodule {name} has no gate; if you commit there, run `gate install git` in it"


def _submodules(repository: Repository) -> list[str]:
    """Return those that are checked out."""
    names = re.findall(r"(?m)^\s*path *= *(.*\S)", script_at(os.path.join(repository.top, ".gitmodules")))
    return [name for name in names if os.path.isfile(os.path.join(repository.top, name, ".git"))]


def _hook(repository: Repository, checker: Checker | None, hook: str) -> Line:
    if problem := hook_problem(repository, hook):
        if manager := _manager_that_calls(repository, hook):
            return "warning", f"{hook}: only through {manager}, which skips some pushes; `gate install git` sees all"
        return "problem", f"{hook}: {problem}; run `gate install git`"
    runs = f"{hook}: git runs {slot_of(repository, hook)}"
    if checker is None:
        return "ok", runs
    level, outcome = try_hook(repository, checker, hook)
    if (
        level == "ok"
        and "lefthook" in script_at(slot_of(repository, hook) + EARLIER)
        and not _is_listed(repository, hook, _LEFTHOOK_FILES)
    ):
        step = "add the lines that `gate install git` prints"
        return "warning", f"{runs}; {outcome}, but lefthook removes it as soon as its settings change; {step}"
    return level, f"{runs}; {outcome}"


def _lfs(repository: Repository) -> Line:
    if not shutil.which("git-lfs"):
        return "problem", lfs.NOT_INSTALLED
    if uploader := lfs.uploader(repository):
        return "ok", f"Git LFS files are uploaded by {uploader}"
    return "problem", f'nothing uploads Git LFS files; add `git lfs pre-push "$@"` to {slot_of(repository, "pre-push")}'


def _manager_that_calls(repository: Repository, hook: str) -> str | None:
    entry = os.path.join(repository.hooks_folder, hook)
    for manager, sign, names in _MANAGERS:
        if _is_listed(repository, hook, names) and sign in script_at(entry) and os.access(entry, os.X_OK):
            return manager
    return None


def _is_listed(repository: Repository, hook: str, names: Iterable[str]) -> bool:
    settings = "\n".join(script_at(os.path.join(repository.top, name)) for name in names)
    return re.search(rf"(?m)^[^#\n]*\bgate(?:-| hook ){hook}\b", settings) is not None
