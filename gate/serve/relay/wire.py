"""SMTP's syntax: replies, envelope commands and a message as it travels."""

import re
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

END = b"\r\n.\r\n"
_WIDTH = 480  # with its codes, a line stays within RFC 5321's 512 bytes
_MOST_LINES = 30
_PATH = re.compile(r'(?:FROM|TO): *(?:<((?:"(?:[^"\\]|\\.)*"|[^"<> ])*)>|([^"<> ]+))((?: +[!-~]+)*)', re.IGNORECASE)
_PLAIN_ADDRESS = re.compile(r'[^@%!:,;()"\\]+@[^@%!:,;()"\\]+')
# Some servers take a bare CR or LF for a line's end, or skip NULs.
_FALSE_END = re.compile(rb"[\r\n]\x00*+\.\x00*+[\r\n]")


class Reply(NamedTuple):
    code: int
    lines: tuple[str, ...]

    @classmethod
    def of(cls, code: int, status: str, points: Iterable[str]) -> "Reply":
        """Word a reply of our own. Whatever the points hold, it is ASCII, bounded, and one reply."""
        lines = [line for point in points for line in textwrap.wrap(_ascii(point), _WIDTH, subsequent_indent="  ")]
        return cls(code, tuple(f"{status} {line}" for line in lines[:_MOST_LINES]))

    @property
    def is_positive(self) -> bool:
        return self.code // 100 == 2

    def __str__(self) -> str:
        *first, last = map(_ascii, self.lines)
        return "".join(f"{self.code}-{line}\r\n" for line in first) + f"{self.code} {last}"


def _ascii(text: str) -> str:
    return re.sub(r"[^ -~]", lambda found: found[0].encode("unicode_escape").decode(), text)


class Path(NamedTuple):
    """The argument of MAIL or RCPT. It goes on as it came, so that the next hop gets the address that was checked."""

    address: str
    parameters: tuple[str, ...]

    @classmethod
    def parse(cls, keyword: str, argument: str | None) -> "Path | None":
        found = _PATH.fullmatch(argument or "")
        # Bytes that are no UTF-8 arrive as surrogates.
        if not found or not found[0].upper().startswith(keyword) or re.search("[\0-\x1f\x7f\ud800-\udfff]", found[0]):
            return None
        return cls(found[1] or found[2] or "", tuple(found[3].split()))

    def value_of(self, name: str) -> str:
        pairs = (parameter.upper().partition("=") for parameter in self.parameters)
        return next((value for key, _, value in pairs if key == name), "")

    def without(self, name: str) -> "Path":
        return self._replace(parameters=tuple(one for one in self.parameters if one.upper().split("=")[0] != name))

    def __str__(self) -> str:
        return " ".join((f"<{self.address}>", *self.parameters))


def final_recipient(address: str) -> str:
    """A server may route `ana%orla.example@firm.example` onward, so the reader of such an address is unknown."""
    return address if _PLAIN_ADDRESS.fullmatch(address) else ""


def content_of(data: bytes | bytearray) -> bytes | None:
    """Undo the dot stuffing of all that followed DATA. None means that a next hop might see the end elsewhere.

    What followed such an end would be commands to it, with recipients for whom nothing was checked.
    """
    lines = b"\r\n" + data[:-3]
    return None if _FALSE_END.search(lines) else lines.replace(b"\r\n.", b"\r\n")[2:]
