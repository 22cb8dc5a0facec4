"""`gate hook pre-commit`, `commit-msg FILE` and `pre-push REMOTE URL`. They are silent when all passes."""

import os
import re
import sys
from collections.abc import Iterable
from functools import partial

from gate.checker import Checker
from gate.cli import BLOCKED, PASSED, console
from gate.cli.loading import load_checker
from gate.cli.quick import read_flags
from gate.cli.reporter import Reporter
from gate.errors import GateError, InputError, UsageError
from gate.git.changes import read_bounded
from gate.git.examine import Examiner, Item
from gate.git.history import message_draft
from gate.git.outgoing import PushedRef, pushed_items, staged_items
from gate.git.people import ROLES, people_of_next_commit, with_people
from gate.git.published import Published, held_before_push
from gate.git.repository import Repository
from gate.policy.load import load_policy
from gate.policy.meaning import for_hooks
from gate.system.paths import resolved

_UPDATE = r".+ ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})"
_CHANGE_IDENTITY = (
    "git stores who made each commit. Set another `user.name` or `user.email` with `git config`;\n"
    "`git commit --amend --reset-author` then corrects a commit that is already made."
)
_NAME_THE_REMOTE = (
    "this branch has no push remote, so the commit must be fit for every remote.\n"
    "If it goes to only one, name it: git config remote.pushDefault REMOTE"
)


def run_git_hook(name: str, arguments: list[str]) -> int:
    if (read := read_flags(arguments, {"policy": None})) is None:
        raise UsageError("a git hook takes only --policy FILE and git's own arguments; correct its entry")
    operands, policy = read[0], read[1]["policy"] and resolved("", read[1]["policy"])
    return {"pre-commit": _pre_commit, "commit-msg": _commit_msg, "pre-push": _pre_push}[name](operands, policy)


def _report(examiner: Examiner, items: Iterable[Item], advice: str = "") -> int:
    reporter = Reporter(stream=sys.stderr, quiet=True, has_allow_flag=False)
    names_a_person = False
    for item in items:
        if (report := examiner.check_unless_clean(item)) is None:
            reporter.count("pass")
            continue
        reporter.add(report)
        names_a_person |= any(finding.part in ROLES for finding in report.findings)
    if (code := reporter.finish()) == BLOCKED:
        for line in filter(None, (advice, _CHANGE_IDENTITY if names_a_person else "")):
            console.notify(line)
    return code


def _check_commit(repository: Repository, checker: Checker, items: Iterable[Item], advice: str = "") -> int:
    published = Published(repository, ["HEAD"], partial(held_before_push, repository))
    examiner = Examiner(checker, repository.top, repository.readers_before_push, published=published)
    code = _report(examiner, items, advice)
    if code == BLOCKED and len(repository.remotes) > 1 and not repository.push_remote():
        console.notify(_NAME_THE_REMOTE)
    return code


def _pre_commit(arguments: list[str], policy: str | None) -> int:
    if arguments:
        raise UsageError("`gate hook pre-commit` takes no files; it checks what is staged")
    repository = Repository()
    checker = load_checker(policy, repository.top, in_hook=True)
    advice = "nothing was committed. Change the files and `git add` them again."
    return _check_commit(repository, checker, staged_items(repository, checker.policy.pr_files), advice)


def _commit_msg(arguments: list[str], policy: str | None) -> int:
    from gate.git.message import Cleanup, has_diff, stored_message

    if len(arguments) != 1:
        raise UsageError("`gate hook commit-msg` takes the path of the message file")
    path = os.path.abspath(arguments[0])
    if (content := read_bounded(path)) is None:
        raise InputError(f"{path}: the message is too large to check; shorten it")
    edited = os.environ.get("GIT_EDITOR") != ":"  # how git tells a hook that no editor ran
    try:
        repository = Repository()
        loaded = load_policy(policy, cwd=repository.top, git_settings=repository.settings_by_origin())
        checker = Checker(for_hooks(loaded), log=True)  # pre-commit gave any notice
        comment = repository.setting("core.commentstring") or repository.setting("core.commentchar") or "#"
        cleanup = Cleanup(edited, repository.setting("commit.cleanup") or "default", comment)
        encoding = repository.setting("i18n.commitencoding")
        draft = message_draft(content, encoding, trim=lambda text: stored_message(text, cleanup))
        draft = with_people(draft, people_of_next_commit(repository))._replace(id=arguments[0])
        code = _check_commit(repository, checker, [draft])
    except GateError as error:
        raise type(error)(f"{error}\n{_where_it_is(path, edited, has_diff(content))}") from None
    if code != PASSED:
        console.notify(_where_it_is(path, edited, has_diff(content)))
    return code


def _where_it_is(path: str, edited: bool, verbose: bool) -> str:
    from gate.git.retry import retry_step

    return f"nothing was committed. Your message is kept in {path}\n{retry_step(path, edited=edited, verbose=verbose)}"


def _pre_push(arguments: list[str], policy: str | None) -> int:
    from gate.git import lfs
    from gate.git.holdings import held_commits

    repository, environment = Repository(), os.environ
    told: dict[str, str | None] = {}
    listing = b""
    if len(arguments) == 2:
        url, refs, listing = arguments[1], [], console.read_standard_input()
        for target, name, there in _updates(listing):
            told[name] = there
            if target:
                refs.append(PushedRef(name, target, is_new=there is None))
    elif not arguments and (url := environment.get("PRE_COMMIT_REMOTE_URL", "")):
        # The framework's own starting commit is a guess from tracking branches, so it is not used.
        target = environment.get("PRE_COMMIT_TO_REF") or environment.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
        refs = [PushedRef(environment.get("PRE_COMMIT_REMOTE_BRANCH", ""), target)]
    else:
        raise UsageError("`gate hook pre-push` takes the remote's name and URL, and the refs on standard input")
    if not refs:
        return PASSED
    recipient = repository.as_recipient(url)
    checker = load_checker(policy, repository.top, in_hook=True, git_settings=repository.settings_by_origin())
    tips, held = [ref.target for ref in refs], held_commits(repository, recipient, told)
    published = Published(repository, tips, lambda _: held)
    examiner = Examiner(checker, repository.top, [recipient], tips=tips, published=published)
    advice = (
        "nothing was pushed. A later commit cannot take the text back: amend or rebase, or rename the ref.\n"
        "If the remote has these commits already, `git fetch`."
    )
    code = _report(examiner, pushed_items(repository, refs, held), advice)
    if code == PASSED and listing:
        lfs.upload(repository, arguments, listing)
    return code


def _updates(listing: bytes) -> Iterable[tuple[str | None, str, str | None]]:
    """Yield our object, the remote's ref and the remote's object. None stands for git's row of zeros."""
    for line in filter(None, os.fsdecode(listing).split("\n")):
        if not (found := re.fullmatch(_UPDATE, line.rstrip("\r"))):
            raise InputError("could not check: the refs on standard input are not as git lists them for pre-push")
        ours, theirs = (name if name.strip("0") else None for name in (found[1], found[3]))
        yield ours, found[2], theirs
