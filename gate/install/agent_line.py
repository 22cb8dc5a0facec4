"""The command line of an agent's hook, in the language of the shell that will run it."""

import os
import re
import shlex
import shutil
from collections.abc import Callable
from typing import NamedTuple

ON_WINDOWS = os.name == "nt"
# Every failure must end in exit 2. Codex and Gemini CLI also need words on standard error, or they run the call.
_PLAIN_END = " || exit 2"
_SPOKEN_END = " || { echo 'gate stopped this call.' >&2; exit 2; }"
_POWERSHELL_END = "; if ($LASTEXITCODE -ne 0) { [Console]::Error.WriteLine('gate stopped this call.'); exit 2 }"
_INERT = r""""[\w ./:'-]*"|[\w@%+=:,./~-]"""  # text in which no shell finds a command


class Shell(NamedTuple):
    name: str
    arguments: list[str]


def shell_of(host: str) -> Shell:
    """On Windows, Claude Code runs hooks with Git's bash, and the other hosts with PowerShell."""
    if ON_WINDOWS and host != "claude":
        return Shell("PowerShell", [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command"])
    name = "bash" if ON_WINDOWS or host == "gemini" else "sh"
    return Shell(name, [name, "-c"])


def hook_line(host: str, program: str, policy: str | None) -> str:
    quote: Callable[[str], str]
    if shell_of(host).name == "PowerShell":
        start, quote, end = "& ", _powershell_quote, _POWERSHELL_END
    else:
        start, quote, end = "", shlex.quote, _SPOKEN_END if host in ("codex", "gemini") else _PLAIN_END
    flag = f" --policy {quote(policy)}" if policy else ""
    return f"{start}{quote(program)} hook {host}{flag}{end}"


def policy_in(line: str) -> str | None:
    found = re.search(r""" --policy[ =]((?:'[^']*'|"[^"]*"|[^\s;'"])+)""", line)
    return _unquoted(found[1], line) if found else None


def program_in(host: str, line: str) -> str | None:
    """Return the program of a line that does nothing but call the hook, as ours do."""
    quoted = r"'(?:[^'‘-‛]|[‘-‛]{2})*'" if shell_of(host).name == "PowerShell" else r"'[^']*'"
    word = f"(?:{quoted}|{_INERT})++"
    found = re.fullmatch(rf"(?:& )?({word}) hook \w+(?: --(?:policy|deadline)[ =]{word})*(.*)", line)
    if found and found[2] in ("", _PLAIN_END, _SPOKEN_END, _POWERSHELL_END):
        return _unquoted(found[1], line)
    return None


def _powershell_quote(text: str) -> str:
    """PowerShell takes curly quotes for quotes too."""
    return "'" + re.sub(r"['‘-‛]", r"\g<0>\g<0>", text) + "'"


def _unquoted(word: str, line: str) -> str:
    if line.startswith("& ") and word.startswith("'"):
        return re.sub(r"(['‘-‛])\1", r"\1", word[1:-1])
    text = re.sub(r"""(['"])(.*?)\1""", r"\2", word)
    return text if word.startswith("'") else os.path.expanduser(os.path.expandvars(text))
