"""What `git send-email` would mail: patch files, or the patches of a range of commits."""

import os
import re
from typing import TYPE_CHECKING

from gate.sends.model import Piece, Send, common_pieces, file_label
from gate.shell.model import HOLE, Call, is_known, path_in
from gate.shell.options import ParsedOptions

if TYPE_CHECKING:
    from gate.git.repository import Repository

_FORMAT_PATCH = ("format-patch", "--stdout", "--no-encode-email-headers", "--no-ext-diff", "--no-textconv")


def mailed_patches(call: Call, options: ParsedOptions, repository: "Repository | None") -> Send:
    pieces = list(common_pieces(call, options, unlisted=False))
    counts = [word for word in call.arguments if re.fullmatch(r"-\d+", word)]
    revisions = []
    for operand in options.operands:
        path = path_in(call.folder, operand)
        if is_known(path) and os.path.isdir(path):
            files = sorted(entry.path for entry in os.scandir(path) if entry.is_file())
            pieces += [Piece(os.path.basename(file), call.read(file), "mail") for file in files]
        elif call.files.existing(path):
            pieces.append(Piece(file_label("patch", operand), call.read(operand), "mail"))
        else:
            revisions.append(operand)
    if revisions or counts:
        pieces.append(Piece("patches", _patches(call, repository, counts, revisions), "name"))
    recipients = [address if is_known(address) else "" for address in options.values("to")]
    if options.has("finds_readers"):
        recipients.append("")
    if repository:
        settings = repository.lines("config", "--get-regexp", r"^sendemail\.(.*\.)?(to|cc|bcc)(cmd)?$", ok=(0, 1))
        for key, _, value in (setting.partition(" ") for setting in settings):
            recipients.append("" if key.endswith("cmd") else value)
    return Send("git send-email", call.folder, "email", pieces, recipients, to_people=True)


def _patches(call: Call, repository: "Repository | None", counts: list[str], revisions: list[str]) -> str:
    """The operands may also name files that an earlier command is yet to write, which git then does not know."""
    if not repository or call.files.history_moved:
        return HOLE
    output = repository.git(*_FORMAT_PATCH, *counts, "--end-of-options", *revisions, ok=(0, 128))
    return output.decode(errors="replace") or HOLE
