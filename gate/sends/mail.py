"""What `sendmail`, `mail` and `mutt` would send. The arguments and the headers both name recipients."""

import re
from collections.abc import Iterator

from gate.sends.model import Piece, Repositories, Send, attachment, common_pieces
from gate.shell.model import Call, command_table, is_known, path_in
from gate.shell.options import Option, ParsedOptions, parse_options

_SENDING_MODES = ("", "m", "s")  # of sendmail's -b; the others list the queue, check addresses or run a server
_RECIPIENT_HEADER = r"(?is)(?:resent-)?(?:to|cc|bcc)(?:\?\w*)?\s*:(.*)"


def send_of(call: Call, dialect: str, _repositories: Repositories) -> Send | None:
    options = parse_options(call.arguments[1:], command_table("mail")[dialect])
    if dialect == "mutt":
        options = _with_mutt_attachments(call, options)
    options = options._replace(given=[*options.given, *_set_by_commands(options)])
    recipients = [*options.operands, *options.values("to")]
    pieces = list(common_pieces(call, options, unlisted=False))
    for role, flag, value in options.given:
        if role == "message":
            pieces.append(Piece("message", call.read(value), "mail"))
        elif role == "header" and (header := re.match(_RECIPIENT_HEADER, value)):
            recipients.append(header[1])
        elif role == "header":
            pieces.append(Piece(flag, value) if re.match(r"[\w-]+:", value) else _attached(call, value))

    if dialect == "sendmail":
        if options.last("mode") not in _SENDING_MODES or call.arguments[1:] in (["--help"], ["--version"]):
            return None
        if options.last("mode") == "s":  # an SMTP dialogue, which names recipients of its own
            recipients.append("")
    if dialect == "sendmail" or options.has("from_headers"):
        pieces.append(Piece("message", call.stdin, "mail"))
    elif (recipients and not options.has("dry")) or options.has("text", "message"):
        pieces.append(Piece("body", call.stdin))
    else:
        return None  # it opens a mailbox
    recipients = [recipient if is_known(recipient) else "" for recipient in recipients]
    return Send(call.program, call.folder, "email", pieces, recipients, to_people=True)


def _set_by_commands(options: ParsedOptions) -> Iterator[Option]:
    """Yield the headers that mutt's `-e` and s-nail's `-S` add. A command that is not understood may add anything."""
    for role, flag, value in options.given:
        if role == "setting" and (found := re.match(r"(?s)auto(b?cc)=(.*)", value)):
            yield Option("to", flag, found[2])
        elif role == "setting" and value.startswith(("customhdr=", "message-inject-")):
            yield Option("text", flag, value.partition("=")[2])
        elif role == "commands":
            for command in filter(None, map(str.strip, re.split(r"[;\n]", value))):
                if found := re.match(r"my_hdr\s+(.*)", command):
                    yield Option("header", flag, re.sub("[\"']", "", found[1]))
                elif not re.match(r"(?:set|unset|reset|unmy_hdr)\s", command):
                    yield Option("unseen", flag, "")


def _attached(call: Call, value: str) -> Piece:
    """s-nail takes a character set after the file's name."""
    return attachment(call, value if call.files.existing(path_in(call.folder, value)) else value.partition("=")[0])


def _with_mutt_attachments(call: Call, options: ParsedOptions) -> ParsedOptions:
    """After `-a`, mutt takes every operand up to `--` for a file."""
    arguments = list(call.arguments)
    if not options.has("attach") or "--" not in arguments:
        return options
    count = len(options.operands) - (len(arguments) - arguments.index("--") - 1)
    files = [operand for operand in options.operands[: max(count, 0)] if "@" not in operand]
    given = [*options.given, *(Option("attach", "-a", name) for name in files)]
    return ParsedOptions(given, [operand for operand in options.operands if operand not in files])
