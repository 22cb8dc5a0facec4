"""Bring addresses, git remotes and handles to one form each, so that they can be matched whole."""

import posixpath
import re
from typing import Literal, NamedTuple

from gate.errors import UsageError

_ADDRESS = r"[^\s@<>()\[\],;:\"\\]+@[^\s@<>()\[\],;:\"\\/]+"
_URL = r"(?i)[a-z][a-z0-9+.-]*://(?:[^/?#\\]*@)?(\[[^\]/]*\]|[^/:?#@\\]*)(?::\d*)?(/[^?#]*)?"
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
    if re.fullmatch(_ADDRESS, written):
        return [Recipient("address", written.lower())]
    if re.fullmatch(_HANDLE, written) and "/" not in written and not written.endswith(".git"):
        return [Recipient("handle", written.lower())]
    if (remote := remote_form(written)) is not None:
        return [Recipient("remote", remote)]
    return _address_list(written) if "@" in written else [UNKNOWN]


def _address_list(written: str) -> list[Recipient]:
    from email.errors import ObsoleteHeaderDefect
    from email.policy import default

    if ":" not in written:
        written = written.replace(";", ",")  # as Outlook users write it; the parser would drop all but the first
    try:
        header = default.header_factory("to", re.sub(r"\r?\n", " ", written))
        recipients = [Recipient("address", a.addr_spec.lower()) if a.domain else UNKNOWN for a in header.addresses]
        doubtful = any(not isinstance(defect, ObsoleteHeaderDefect) for defect in header.defects)
    except Exception:  # the parser raises assorted errors on malformed lists, and they vary by version
        return [UNKNOWN]
    return [*recipients, UNKNOWN] if doubtful or not recipients else recipients


def remote_form(written: str) -> str | None:
    """Return `host/owner/name`, or an absolute path, for a git remote in any of its spellings."""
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
    if not re.fullmatch(_ADDRESS, written):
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
