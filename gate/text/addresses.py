"""Split an address header. The standard parsers drop addresses from a malformed one, differently in each version."""

import re
from typing import NamedTuple

_INSIDE_QUOTES = r'(?:[^"\\]|\\.)*+'
# A quote that is never closed takes the rest, or each escaped quote after it would be searched from anew.
_TOKEN = (
    rf'(?s)"(?P<quoted>{_INSIDE_QUOTES})"(?!@)|\((?P<comment>(?:[^()]|\([^()]*+\))*+)\)|<(?P<angle>[^<>]*+)>|(?P<mark>[,;:])'
    r"|(?P<encoded>=\?[^?\s]++\?[bBqQ]\?[^?\s@]*+\?=)"
    rf'|(?P<word>(?:"{_INSIDE_QUOTES}")?[^\s"(<,;:]++|".*|\S)'
)
# A `%` or `!` in the local part asks a server to pass the mail on to another domain.
_ADDRESS = r'[^\s@"<>(),;:\\%!]++@[^\s@"<>(),;:\\]++'


class Mailbox(NamedTuple):
    name: str  # the display name with any comments, not yet decoded
    addresses: tuple[str, ...]  # "" stands for one that does not parse; a group's name has none


def split_mailboxes(header: str) -> list[Mailbox]:
    mailboxes = []
    tokens: list[re.Match[str]] = []
    for token in re.finditer(_TOKEN, header):
        if not token["mark"]:
            tokens.append(token)
        elif tokens:
            mailboxes.append(_mailbox(tokens, is_group=token["mark"] == ":"))
            tokens = []
    return [*mailboxes, _mailbox(tokens, is_group=False)] if tokens else mailboxes


def addresses_in(header: str) -> list[str]:
    """Return every address that a server might deliver to, with "" for each that does not parse."""
    return [address for mailbox in split_mailboxes(header) for address in mailbox.addresses]


def _mailbox(tokens: list[re.Match[str]], *, is_group: bool) -> Mailbox:
    angled = [token["angle"].strip() for token in tokens if token["angle"] is not None]
    # Outside quotes, an address in the name's place is one that some servers deliver to.
    bare = [token["word"] for token in tokens if "@" in (token["word"] or "")]
    named = [token for token in tokens if token["angle"] is None and "@" not in (token["word"] or "")]
    addresses = [address if re.fullmatch(_ADDRESS, address) else "" for address in bare + angled]
    if not angled and not is_group and any(token["comment"] is None for token in named):
        addresses.append("")
    words = [token[token.lastgroup or 0] for token in named]
    words += [address for address in bare + angled if not re.fullmatch(_ADDRESS, address)]
    return Mailbox(" ".join(words), tuple(addresses))
