"""A repository as the gate needs it: its folders, its settings, and who reads it."""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from gate.audience.recipients import remote_form
from gate.system.git import GitError, NoRepository, run_git

PROGRAM_KEY = "gate.program"


class Repository:
    """Raises GitError if `cwd` is in no repository; `find_repository` returns None instead."""

    def __init__(self, cwd: str | None = None) -> None:
        folders = ("--git-dir", "--git-common-dir", "--git-path", "hooks")
        output = run_git("rev-parse", "--path-format=absolute", *folders, "--show-cdup", cwd=cwd)
        lines = os.fsdecode(output).split("\n")[:-1]
        if len(lines) not in (3, 4) or not all(map(os.path.isabs, lines[:3])):
            raise GitError("could not check: git did not name the repository's folders; use git 2.31 or later")
        self.git_folder, self.common_folder, self.hooks_folder = map(os.path.normpath, lines[:3])
        self.has_work_tree = len(lines) == 4
        # Where git runs hooks, and what relative remotes start from.
        self.top = os.path.realpath(os.path.join(cwd or ".", lines[3])) if self.has_work_tree else self.git_folder

    def git(self, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        return run_git(*arguments, cwd=self.top, stdin=stdin, ok=ok)

    def lines(self, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        return os.fsdecode(self.git(*arguments, stdin=stdin, ok=ok)).split("\n")[:-1]

    @cached_property
    def _listing(self) -> list[tuple[str, str, str]]:
        """The scope, origin and text of each setting."""
        fields = os.fsdecode(self.git("config", "--list", "--show-scope", "--show-origin", "-z")).split("\0")
        return list(zip(fields[::3], fields[1::3], fields[2::3], strict=False))

    @cached_property
    def _settings(self) -> dict[str, tuple[str, str]]:
        entries = ((scope, *entry.partition("\n")) for scope, _, entry in self._listing)
        return {key: (value, scope) for scope, key, _, value in entries}

    def settings_by_origin(self) -> list[tuple[str, str]]:
        """For `load_policy`, which then need not ask git again."""
        return [(origin, entry) for _, origin, entry in self._listing]

    def setting(self, key: str) -> str | None:
        """`key` is spelt as git lists it: in lower case, apart from a branch's or remote's name."""
        return self._settings[key][0] if key in self._settings else None

    def scope_of(self, key: str) -> str | None:
        return self._settings[key][1] if key in self._settings else None

    def change_setting(self, key: str, value: str | None) -> None:
        """Set it in this repository's own configuration, or with None remove it."""
        if value is None:
            self.git("config", "--local", "--unset-all", key, ok=(0, 5))
        elif (value, "local") != self._settings.get(key):
            self.git("config", "--local", "--replace-all", key, value)
        vars(self).pop("_listing", None)
        vars(self).pop("_settings", None)

    @cached_property
    def _urls(self) -> dict[str, dict[str, list[str]]]:
        """Unlike the settings, this listing has `insteadOf` applied, and every push URL."""
        urls: dict[str, dict[str, list[str]]] = {}
        for line in self.lines("remote", "-v"):
            if found := re.fullmatch(r"([^\t]+)\t(.*) \((fetch|push)\)(?: \[.*\])?", line):
                urls.setdefault(found[1], {"fetch": [], "push": []})[found[3]].append(self.as_recipient(found[2]))
        return urls

    @property
    def remotes(self) -> list[str]:
        return list(self._urls)

    def fetch_url(self, remote: str) -> str:
        return next(iter(self._urls[remote]["fetch"]), "")

    def push_urls(self, remote: str) -> list[str]:
        """`remote` is a remote's name or a URL. The result is fit for `Draft.recipients`."""
        return self._urls[remote]["push"] if remote in self._urls else [self.as_recipient(remote)]

    def all_push_urls(self) -> list[str]:
        return [url for remote in self.remotes for url in self.push_urls(remote)]

    def branch(self) -> str | None:
        names = self.lines("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
        return names[0].removeprefix("refs/heads/") if names else None

    @property
    def lfs_store(self) -> str:
        return os.path.join(self.common_folder, self.setting("lfs.storage") or "lfs", "objects")

    def other_worktrees(self) -> list["Repository"]:
        listed = self.lines("worktree", "list", "--porcelain")
        tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
        present = [top for top in tops if os.path.exists(os.path.join(top, ".git"))]
        return [Repository(top) for top in present if os.path.realpath(top) != self.top]

    def readers_before_push(self) -> list[str]:
        """Return the URLs of the branch's push remote, or else of every remote."""
        remote = self.push_remote()
        return self.push_urls(remote) if remote else self.all_push_urls()

    def push_remote(self) -> str | None:
        branch = self.branch()
        keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
        remote = next(filter(None, map(self.setting, keys)), ".")
        return None if remote == "." else remote

    def as_recipient(self, url: str) -> str:
        """Return a URL without its credentials, or an absolute path. What is neither becomes "", which is public."""
        if "://" in url:
            url = re.sub(r"(?<=://)[^/?#\\]*@", "", url, count=1)
        elif not os.path.isabs(url) and (scp := re.fullmatch(r"(?:[^/]*@)?(\[[^/]*\]|[^/:]+):(.*)", url)):
            url = "" if scp[2].startswith(":") else f"ssh://{scp[1]}/{scp[2]}"  # `helper::address` has no host
        else:
            url = os.path.normpath(os.path.join(self.top, os.path.expanduser(url)))
        return url if remote_form(url) else ""


def present_commits(repository: Repository, names: Iterable[str]) -> list[str]:
    """Someone else may have pushed what the remote has, so that we lack it."""
    listed = "".join(f"{name}^{{commit}}\n" for name in dict.fromkeys(names) if name.isprintable()).encode()
    answers = repository.lines("cat-file", "--batch-check=%(objectname)", stdin=listed) if listed else []
    return [answer for answer in answers if " " not in answer]


def find_repository(cwd: str | None = None) -> Repository | None:
    """Return None only if git says that there is no repository. Any other failure raises."""
    try:
        return Repository(cwd)
    except NoRepository:
        return None
