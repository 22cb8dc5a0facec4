"""Resolve paths, and find the repository that one lies in."""

import os


def resolved(folder: str, path: str) -> str:
    return os.path.abspath(os.path.join(folder, path if "\0" in path else os.path.expanduser(path)))


def is_inside(path: str, folder: str) -> bool:
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(os.path.realpath(folder), ""))


def work_tree_of(folder: str) -> str | None:
    """Find the nearest folder with a `.git` without starting git, which a machine that only sends mail may lack."""
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def ways_to_name(path: str, top: str | None) -> list[str]:
    """Return a file's path in the forms that do not depend on the current folder, with forward slashes.

    `path` counts from `top`, if that is given. A file on disk may also be reached through a linked folder.
    """
    whole = os.path.abspath(os.path.join(top or "", path))
    folder, name = os.path.split(whole)
    forms = [whole] if top else [whole, os.path.join(os.path.realpath(folder), name)]
    if top := top or work_tree_of(folder):
        forms.append(os.path.relpath(whole, top))
    return [form.replace(os.sep, "/") for form in forms]
