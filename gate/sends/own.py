"""A program named in `[agent] send_programs`. Its options are unknown, so all that it is given counts."""

import os
import re
from collections.abc import Sequence

from gate.sends.model import Piece, Send, attachment
from gate.shell.model import Call, is_known, path_in


def own_send(call: Call, entries: Sequence[str]) -> Send | None:
    """An entry is a program's name, and then any words that the call must have, as in "acme notify"."""
    named = (words for words in map(str.split, entries) if words and os.path.basename(words[0]) == call.program)
    if not any({*words[1:]} <= {*call.arguments[1:]} for words in named):
        return None
    pieces = [Piece("standard input", call.stdin)]
    for number, word in enumerate(call.arguments[1:], 1):
        name = word.rpartition("=")[2].removeprefix("@")
        path = os.path.normpath(path_in(call.folder, name))
        if is_known(path) and (os.path.isfile(path) or path in call.files.written):
            pieces.append(attachment(call, name))
        else:
            pieces.append(Piece(f"argument {number}", word, "text" if " " in word else "name"))
    service = re.sub(r"^[^a-z]+|[^a-z\d-]+", "", os.path.splitext(call.program)[0].lower().replace("_", "-"))
    return Send(call.program, call.folder, "chat", pieces, [f"{service or 'program'}:*"])
