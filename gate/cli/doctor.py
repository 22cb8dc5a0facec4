"""`gate doctor`: say what is really protected here, and what is not."""

import os
import shutil
from collections.abc import Iterator

from gate.audience.contexts import kind_of
from gate.checker import Checker
from gate.cli import BLOCKED, COULD_NOT_CHECK, PASSED, console
from gate.cli.doctor_agents import agent_lines
from gate.cli.doctor_git import hook_lines
from gate.cli.doctor_lines import Level, Line
from gate.cli.options import PolicyPath
from gate.detect.kinds import kind_of_rule
from gate.draft import Draft
from gate.errors import GateError
from gate.formats import ocr
from gate.git.changes import tracked_files
from gate.git.examine import Examiner
from gate.git.outgoing import loaded
from gate.git.repository import Repository, find_repository
from gate.install.git import describe_remotes
from gate.memory import postgres
from gate.policy.load import load_policy, notice_for
from gate.policy.model import MeaningSettings, Policy
from gate.policy.parse import LIST_SUFFIXES
from gate.render.terminal import counted, printable
from gate.report import Report
from gate.system import clock
from gate.system.locations import is_url, shown

_MOST_FILES = 20


def doctor(policy: PolicyPath = None) -> int:
    """Check the policy, the hooks, the remotes and the tracked files.

    Exit codes: 0 no problem, 1 something is unprotected or exposed, 2 something could not be checked.
    """
    levels: list[Level] = []

    def section(title: str, lines: Iterator[Line]) -> None:
        console.write(f"{title}\n")
        for level, text in _until_error(lines):
            levels.append(level)
            console.write(f"  {level:<8}{printable(text)}\n")

    repository = find_repository() if shutil.which("git") else None
    checkers: list[Checker] = []
    section("Policy", _policy(repository, policy, checkers))
    section("Git hooks", hook_lines(repository, checkers[0] if checkers else None))
    if repository and checkers:
        section("Remotes", (("note", line) for line in describe_remotes(repository, checkers[0])))
        section("Tracked files", _tracked(repository, checkers[0]))
    section("Coding agents", agent_lines())
    faults = levels.count("problem") + levels.count("error")
    console.write(f"{counted(faults, 'problem')}, {counted(levels.count('warning'), 'warning')}\n")
    return COULD_NOT_CHECK if "error" in levels else BLOCKED if faults else PASSED


def _until_error(lines: Iterator[Line]) -> Iterator[Line]:
    """One broken part should not hide the state of the others."""
    try:
        yield from lines
    except GateError as error:
        yield "error", str(error).replace("\n", ". ")


def _policy(repository: Repository | None, named: str | None, working: list[Checker]) -> Iterator[Line]:
    """The checker is added to `working` once it has proved to work."""
    policy = load_policy(named, cwd=repository.top if repository and named is None else None)
    if notice := notice_for(policy):
        yield "warning", notice
    for file in policy.files:
        counts = zip(file[3:7], ("term", "pattern", "fact", "document set"), strict=True)
        yield "ok", f"{file.path} ({file.layer}): {', '.join(counted(*count) for count in counts)}"
        if file.first_terms and file.path.lower().endswith(LIST_SUFFIXES):
            yield "note", "its first terms, as understood: " + ", ".join(f"`{term}`" for term in file.first_terms)
    yield from _policy_warnings(policy)
    if policy.ocr:
        yield from _ocr()
    checker = Checker(policy._replace(meaning=None))
    checker.inspect(Draft([]))  # opens the stores and the index
    working.append(checker)
    for store in policy.stores:
        yield ("ok", f"memory store {shown(store.path)} opens") if store.is_expected() else ("note", "no memory yet")
        if is_url(store.path) and postgres.is_exempt(store.path):
            yield "warning", "row-level security does not hold for this role; connect as one that is no superuser"
    if policy.documents:
        yield "ok", "the document index opens"
    if policy.meaning:
        yield from _meaning(policy.meaning, checker)


def _meaning(settings: MeaningSettings, checker: Checker) -> Iterator[Line]:
    from gate.evidence.meaning.stage import Stage

    stage = Stage(settings)
    (vector,) = stage.embedder.encode(["It works."])
    stage.entailer.weigh("It works.", "It works.")
    yield "ok", f"[meaning] loads {stage.embedder.identity} and {stage.entailer.identity}"
    for store in checker.stores():
        store.size(stage.embedder, len(vector))  # raises, as every check would, if too many vectors are lacking
    if settings.hooks:
        yield "ok", "[meaning] runs in commands, in the library, and in git and agent hooks"
    else:
        yield "note", "[meaning] runs in commands and in the library, but not in git or agent hooks; see its `hooks`"


def _ocr() -> Iterator[Line]:
    languages = ocr.languages_of(program := ocr.find_tesseract())
    yield "ok", f"OCR runs {program} with {', '.join(languages)}"
    if missing := [language for language in ocr.LANGUAGES if language not in languages]:
        yield "note", f"OCR has no data for {', '.join(missing)}; add it with {ocr.INSTALL}"


def _policy_warnings(policy: Policy) -> Iterator[Line]:
    today = clock.today()
    for allowance in policy.combined.allowances:
        if allowance.until and allowance.until < today:
            yield "warning", f"{allowance.place} expired on {allowance.until}; remove or extend it"
    for audience in policy.combined.audiences.values():
        if audience.shared and any(kind_of(context) == "personal" for context in audience.reads):
            yield "warning", f"audience {audience.name} is a shared space, so `personal` in its reads is ignored"
    found = next((file for file in policy.files if file.layer == "found"), None)
    if found and not policy.only_found and policy.own != policy.combined:
        repair = f"if it is yours, add {os.path.dirname(found.path)} to `trust` in your private policy"
        yield "warning", f"{found.path} is not trusted, so its audiences and allowances open nothing private; {repair}"


def _tracked(repository: Repository, checker: Checker) -> Iterator[Line]:
    """A file that only private remotes may have is no fault, but it matters before the project goes public."""
    for_public = Examiner(checker, repository.top, ())
    for_remotes = Examiner(checker, repository.top, repository.all_push_urls())
    exposed: list[Line] = []
    private: list[Line] = []
    total = 0
    for file in loaded(repository, tracked_files(repository)):
        total += 1
        if _protected_in(report := for_public.inspect(file)):
            if rules := _protected_in(for_remotes.inspect(file)):
                exposed.append(("problem", f"{file.path} holds what a remote may not have: {rules}"))
            else:
                private.append(("note", f"{file.path} is for private remotes only: {_protected_in(report)}"))
    lines = [*exposed, *private]
    yield from lines[:_MOST_FILES] or [("ok", f"nothing protected in {counted(total, 'file')}")]
    if len(lines) > _MOST_FILES:
        yield "note", f"and {len(lines) - _MOST_FILES:,} more; `gate check --range HEAD --to public` shows each place"


def _protected_in(report: Report) -> str:
    rules = dict.fromkeys(f.rule for f in report.findings if f.action == "block" and kind_of_rule(f.rule).guards)
    return ", ".join([*list(rules)[:3], "…"] if len(rules) > 3 else rules)
