"""The user's own folders, and how files are written so that only the user can read them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# The home of a user who has none. Nothing is found below it, and nothing can be written there.
_NOWHERE = os.path.abspath(os.devnull)


def _folder(variable: str, windows_variable: str, *fallback: str) -> str:
    base = os.environ.get(variable, "")
    if not os.path.isabs(base) and os.name == "nt":
        base = os.environ.get(windows_variable, "")
    if not os.path.isabs(base):
        home = os.path.expanduser("~")
        base = os.path.join(home if os.path.isabs(home) else _NOWHERE, *fallback)
    return os.path.join(base, "gate")


def config_dir() -> str:
    return _folder("XDG_CONFIG_HOME", "APPDATA", ".config")


def data_dir() -> str:
    return _folder("XDG_DATA_HOME", "LOCALAPPDATA", ".local", "share")


def cache_dir() -> str:
    return os.path.join(_folder("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache"), "cache")


def private_policy_path() -> str:
    return os.path.join(config_dir(), "gate.toml")


def default_store_path() -> str:
    return os.path.join(data_dir(), "memory.db")


def make_private_folder(path: str) -> None:
    """Create the folder and any missing parent, for the user alone."""
    path = os.path.abspath(path)
    if path == _NOWHERE:
        raise OSError(None, "this user has no home folder; set HOME")
    if not os.path.isdir(path):
        make_private_folder(os.path.dirname(path))
        with suppress(FileExistsError):
            os.mkdir(path, 0o700)


@contextmanager
def private_scratch(path: str) -> Iterator[str]:
    """Yield an empty file that then replaces `path` in one step, so that no reader ever sees half of it."""
    make_private_folder(os.path.dirname(os.path.abspath(path)))
    scratch = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        os.close(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        yield scratch
        os.replace(scratch, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(scratch)


def write_private(path: str, data: bytes) -> None:
    with private_scratch(path) as scratch, open(scratch, "r+b") as file:
        file.write(data)
