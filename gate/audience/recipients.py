"""Bring addresses, git remotes and handles to one form each, so that they can be matched whole."""

import posixpath
import re
from typing import Literal, NamedTuple

from gate.errors import UsageError
from gate.text.addresses import addresses_in

_URL = r"[A-Za-z][A-Za-z0-9+.-]*://(?:[^/?#\\]*@)?(\[[^\]/]*\]|[^/:?#@\\]*)(?::\d*)?(/[^?#\s]*|(?<=://)/[^?#]*)?"
_SCP = r"(?:[^\s@/:<>\"]+@)?([\w.*-]+):(?!:)([^\s@<>,;]+)"
_HOST_AND_PATH = r"([\w*-]+(?:\.[\w*-]+)+|localhost)(?::\d+)?(/\S+)"
_HANDLE = r"[A-Za-z][\w-]*:[^\s<>,;]+"


class Recipient(NamedTuple):
    kind: Literal["address", "remote", "handle", "unknown"]
    form: str  # lower case, and never with a URL's user or password


UNKNOWN = Recipient("unknown", "")


def parse_recipients(written: str) -> list[Recipient]:
    """Read one remote or handle, or a list of addresses. What does not parse is kept, as UNKNOWN."""
    written = re.sub(r"(?i)^mailto:", "", written.strip())
    if ":" in written or "/" in written:
        if re.fullmatch(_HANDLE, written) and "/" not in written and not written.endswith(".git"):
            return [Recipient("handle", written.lower())]
        if (remote := remote_form(written)) is not None:
            return [Recipient("remote", remote)]
    addresses = addresses_in(written) or [""]
    return [Recipient("address", address.lower()) if address else UNKNOWN for address in addresses]


def remote_form(written: str) -> str | None:
    """Return `host/owner/name`, or an absolute path, for a git remote in any of its spellings."""
    if re.search(r"[,;\n]|\s/|\s[^\s/:]*+[:@]", written):
        return None  # several in one string, where a wildcard that claims the first would take in the rest
    if written.startswith("/") or re.match(r"[A-Za-z]:[\\/]", written):
        host, path = "", written.replace("\\", "/")
    elif found := re.fullmatch(_URL, written) or (
        "://" not in written and (re.fullmatch(_HOST_AND_PATH, written) or re.fullmatch(_SCP, written))
    ):
        host, path = found[1], found[2] or ""
    else:
        return None
    path = posixpath.normpath("/" + path.lstrip("/")).lower().removesuffix(".git").rstrip("/")
    return host.lower() + path or None


def address_claim(written: str) -> str:
    if addresses_in(written) != [written]:
        raise UsageError("write one address, as name@host or *@host")
    return written.lower()


def wildcard_matches(claim: str, form: str) -> bool:
    """`*` never crosses an `@`, and in a remote's host it never reaches into the path."""
    if "*" not in claim:
        return False
    from fnmatch import fnmatchcase

    edge = "@" if "@" in claim else "/"
    pairs = zip(claim.partition(edge), form.partition(edge), strict=True) if edge in claim else [(claim, form)]
    return all(fnmatchcase(text, re.sub(r"([?\[])", r"[\1]", pattern)) for pattern, text in pairs)
