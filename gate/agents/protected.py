"""The files that the gate's protection rests on. An agent changes one only if the user agrees."""

import os
import re
from collections.abc import Iterable

from gate.agents.outline import Outline
from gate.shell.model import HOLE
from gate.system.files import read_file
from gate.system.shipped import shipped_table


def change_warnings(paths: Iterable[str], outline: Outline) -> list[str]:
    return [
        f"this changes {path.replace(HOLE, '...')}, which the gate's policy, memory or hooks rest on"
        for path in dict.fromkeys(map(os.path.normpath, paths))
        if _is_protected(path, outline)
    ]


def protected_names(outline: Outline) -> list[str]:
    """Return the spellings by which a script would name these files."""
    table = shipped_table("tools.toml")["protected"]
    files = [os.path.basename(path) for path in outline.protected if os.path.isfile(path)]
    return [*table["names"].split(), *table["paths"].split(), *(name for name in files if "." in name)]


def _is_protected(path: str, outline: Outline) -> bool:
    table = shipped_table("tools.toml")["protected"]
    real = path if HOLE in path or not path.isprintable() else os.path.realpath(path)
    # Letter case is ignored, as it is by the file systems of macOS and Windows.
    for spelling in {path.lower(), real.lower()}:
        inside = spelling.replace("\\", "/").rstrip("/") + "/"
        if os.path.basename(spelling) in table["names"].split():
            return True
        for known in table["paths"].split():
            is_above = inside.endswith(f"/{known.partition('/')[0]}/")
            if f"/{known}/" in inside or (is_above and os.path.exists(os.path.join(os.path.dirname(real), known))):
                return True
    for known in outline.protected:
        # Removing a folder removes the policy in it.
        if _holds(known, real) or (_holds(real, known) and os.path.exists(known)):
            return True
    return os.path.basename(path) in table["hook_managers"].split() and _calls_gate(real)


def _holds(folder: str, path: str) -> bool:
    return os.path.join(path.lower(), "").startswith(os.path.join(folder.lower(), ""))


def _calls_gate(path: str) -> bool:
    try:
        return re.search(rb"\bgate\b", read_file(path, 1 << 20)) is not None
    except OSError:
        return os.path.isfile(path)  # one that cannot be read may call it
