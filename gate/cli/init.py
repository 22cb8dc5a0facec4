"""`gate init`: write a first policy."""

import os
from typing import Annotated

from typer import Option

from gate.cli import PASSED, console
from gate.errors import UsageError
from gate.policy.load import POLICY_NAME
from gate.render.terminal import printable
from gate.system.shipped import shipped
from gate.system.userdirs import make_private_folder, private_policy_path


def init(
    project: Annotated[bool, Option("--project", help="Write this folder's own gate.toml, to commit.")] = False,
) -> int:
    """Write a short, commented private policy, or a project's own. An existing one is never replaced."""
    path = os.path.abspath(POLICY_NAME) if project else private_policy_path()
    with open(shipped("patterns", "templates", "project.toml" if project else "private.toml"), "rb") as file:
        template = file.read()
    try:
        make_private_folder(os.path.dirname(path))
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o644 if project else 0o600)) as file:
            file.write(template)
    except FileExistsError:
        raise UsageError(f"{path} is already there; edit it, or move it away first") from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; make the folder writable") from None
    advice = "Everyone who reads the repository can read it" if project else "Add your codenames and audiences there"
    console.write(f"Wrote {printable(path)}\n{advice}. Try it:\n  echo 'Here is the plan, [Your Name]' | gate check\n")
    return PASSED
