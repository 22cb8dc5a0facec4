"""Where a memory store is: in a file, or in a database named by a URL, which may hold a password."""

import re

from gate.errors import UsageError

_SCHEMES = ("postgresql://", "postgres://")
_MEANT_AS_URL = r"(?is)(?!/).*://|\W*postgres(?:ql)?:|(?:.*\s)?(?:password|dbname|host)\s*="
_HOST = r"(?:[\w.%-]*|\[[\w:.%]+\])(?::\d{1,5})?"
# Stricter than libpq, which would take the rest of a password with a bare @ or / for a host, and look that up.
_URL = rf"(postgres(?:ql)?://)(?:[^@/?\s\0]*@)?({_HOST}(?:,{_HOST})*(?:/[\w.%$+-]*)?)(?:\?[^@\s\0]*)?"


def is_url(location: str) -> bool:
    return location.startswith(_SCHEMES)


def meant_as_url(written: str) -> bool:
    """A mistyped URL, or another database's, must not become the name of a file, with its password in it."""
    return re.match(_MEANT_AS_URL, written) is not None


def valid_url(written: str) -> str:
    if not is_url(written):
        raise UsageError("a store is a file's path, or a URL that begins with postgresql://; correct it")
    if not re.fullmatch(_URL, written) or re.search(r"%(?![0-9A-Fa-f]{2})|%00", written):
        raise UsageError(
            "the URL is malformed; write postgresql://user:password@host:port/database,"
            " with %40 for @, %2F for /, %3F for ?, %25 for % and %20 for a space in any of its parts"
        )
    return written


def valid_file(written: str) -> str:
    if is_url(written):
        raise UsageError("a database's URL stands where a file is wanted; it belongs in GATE_MEMORY or [memory] url")
    return written


def shown(location: str) -> str:
    """Return a location as a message may name it: of a URL, only the host, the port and the database."""
    if not is_url(location):
        return location
    parts = re.fullmatch(_URL, location)
    return parts[1] + parts[2] if parts else "postgresql://..."
