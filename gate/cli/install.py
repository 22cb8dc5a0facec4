"""`gate install` and `gate uninstall`."""

from typing import Annotated, Literal

from typer import Argument, Option

from gate.cli import PASSED, console
from gate.errors import UsageError

Host = Annotated[Literal["git", "claude", "codex", "cursor", "gemini"], Argument(help="Whose hooks.")]
User = Annotated[bool, Option("--user", help="In an agent's settings for all your projects, not this one's.")]


def install(
    host: Host,
    user: User = False,
    policy: Annotated[str | None, Option("--policy", metavar="FILE", help="Make the hooks use this policy.")] = None,
) -> int:
    """Put the gate in front of git or a coding agent. Hooks that are already there keep running."""
    if host == "git":
        from gate.git.install import install_git

        _refuse_user(user)
        return _say(install_git(policy))
    from gate.agents.install import install_agent

    return _say(install_agent(host, user=user, policy=policy))


def uninstall(host: Host, user: User = False) -> int:
    """Remove what `gate install` put in place, and nothing else."""
    if host == "git":
        from gate.git.install import uninstall_git

        _refuse_user(user)
        return _say(uninstall_git())
    from gate.agents.install import uninstall_agent

    return _say(uninstall_agent(host, user=user))


def _refuse_user(user: bool) -> None:
    if user:
        raise UsageError("git's hooks belong to one repository; leave out --user, and run this in each")


def _say(text: str) -> int:
    console.write(text.rstrip("\n") + "\n")
    return PASSED
