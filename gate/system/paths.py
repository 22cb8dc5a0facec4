"""The paths that a policy names."""

import os


def resolved(folder: str, path: str) -> str:
    return os.path.abspath(os.path.join(folder, path if "\0" in path else os.path.expanduser(path)))


def is_inside(path: str, folder: str) -> bool:
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(os.path.realpath(folder), ""))
