"""`gate filter --stream`: pass standard input on while it is still arriving."""

import re
from codecs import getincrementaldecoder

from gate.checker import Checker
from gate.cli import console
from gate.formats.table import new_collector
from gate.request import Request

# A mail's readers are in its headers, so none of it can be judged before they end.
_IN_HEADERS = re.compile(rb"[\r\n]*+(?:From |[!-9;-~]++[ \t]*+:)(?!.*?\n\r?\n)", re.DOTALL)


def pass_on_what_clears(checker: Checker, request: Request) -> tuple[bytes, int]:
    """Return all of the input, for the final check, and how many bytes have gone out. Only plain UTF-8 goes early."""
    from gate.streaming.holdback import Holdback

    holdback, decoder = Holdback(checker, request, hold_all=False), getincrementaldecoder("utf-8")()
    data, passed_on, is_text = bytearray(), 0, True
    for piece in console.pieces_of_standard_input():
        data += piece
        try:
            is_due = is_text and holdback.take(decoder.decode(piece))
        except UnicodeDecodeError:
            is_due = is_text = False
        if is_due and not passed_on:
            is_due = not _IN_HEADERS.match(data, 0, 1 << 16)
            is_text = not (is_due and _is_a_file(bytes(data)))
        if is_due and is_text and (cleared := holdback.release().encode()):
            console.write(cleared)
            passed_on += len(cleared)
    return bytes(data), passed_on


def _is_a_file(opening: bytes) -> bool:
    return 0 in opening or new_collector("stream").parser_for(opening, "", "container", "bytes") is not None
