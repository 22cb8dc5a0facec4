"""`gate meaning`."""

from typing import Annotated

from typer import Option, Typer

from gate.cli import PASSED, console
from gate.cli.options import PolicyPath
from gate.errors import UsageError
from gate.policy.load import load_policy
from gate.render.terminal import printable

meaning = Typer(help="Set up the stage that finds a fact by its meaning.", rich_markup_mode=None, no_args_is_help=True)


@meaning.command()
def download(
    policy: PolicyPath = None,
    update: Annotated[bool, Option("--update", help="Take the newest revisions, not the recorded ones.")] = False,
) -> int:
    """Download the policy's two models, and record their revisions. A check never downloads anything."""
    from gate.evidence.meaning import files

    settings = load_policy(policy).meaning
    if settings is None:
        raise UsageError("the policy does not use the stage; add [meaning] with enabled = true, or name --policy FILE")
    for name in (settings.embedder, settings.model):
        console.write(printable(files.download(name, update=update).identity) + "\n")
    return PASSED
