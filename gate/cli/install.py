"""`gate install` and `gate uninstall`."""

import os
from typing import Annotated, Literal

from typer import Argument, Option

from gate.cli import PASSED, console
from gate.errors import GateError, UsageError

Host = Annotated[Literal["git", "claude", "codex", "cursor", "gemini"], Argument(help="Whose hooks.")]
_USER_HELP = "In an agent's settings for all your projects, or for this one. Codex and Gemini CLI default to --user."
User = Annotated[bool | None, Option("--user/--project", help=_USER_HELP, show_default=False)]


def install(
    host: Host,
    user: User = None,
    policy: Annotated[str | None, Option("--policy", metavar="FILE", help="Make the hooks use this policy.")] = None,
    team: Annotated[
        str | None, Option("--team", metavar="FILE", help="For git: use this policy together with your private one.")
    ] = None,
) -> int:
    """Put the gate in front of git or a coding agent. Hooks that are already there keep running."""
    if host == "git":
        from gate.install.git import install_git

        _refuse_user(user)
        said = install_git(policy, team)
        _warm_up(policy)
        return _say(said)
    if team is not None:
        raise UsageError("--team belongs to a repository, and agents follow it; run `gate install git --team FILE`")
    from gate.cli.doctor_agents import closing_words
    from gate.install.agents import install_agent

    _say(install_agent(host, user=user, policy=policy))
    _warm_up(policy, notify=True)
    return _say(closing_words(host))


def uninstall(host: Host, user: User = None) -> int:
    """Remove what `gate install` put in place, and nothing else."""
    if host == "git":
        from gate.install.git import uninstall_git

        _refuse_user(user)
        return _say(uninstall_git())
    from gate.install.agents import uninstall_agent

    return _say(uninstall_agent(host, user=user))


def _warm_up(policy: str | None, *, notify: bool = False) -> None:
    """Do now what would slow the first hook, or take an agent's hook past its deadline at every call."""
    from compileall import compile_dir

    from gate.checker import Checker
    from gate.draft import Draft
    from gate.policy.load import load_policy, notice_for

    # Some installers leave no bytecode, and where Python may not write it, every hook would compile the package.
    compile_dir(os.path.dirname(os.path.dirname(__file__)), quiet=2)
    try:
        checker = Checker(load_policy(policy))
        if notify and (notice := notice_for(checker.policy)):
            console.notify(notice)
        if checker.policy.documents:
            _say("Indexing the protected documents.")
        checker.inspect(Draft([]))
    except GateError as error:
        console.notify(f"warning: the hooks will stop every send until this is repaired:\n{error}")


def _refuse_user(user: bool | None) -> None:
    if user:
        raise UsageError("git's hooks belong to one repository; leave out --user, and run this in each")


def _say(text: str) -> int:
    console.write(text.rstrip("\n") + "\n")
    return PASSED
