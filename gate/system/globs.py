"""Match slash-separated paths against the globs that a policy lists."""

import re

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def path_matches(glob: str, path: str) -> bool:
    """`*` stays within a folder and `**` crosses folders. A glob that names a folder takes in all below it."""
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", glob.removeprefix("./").rstrip("/"))
    pattern = "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    return re.fullmatch(f"{pattern}(?:/.*)?", path, re.DOTALL) is not None
