"""The flags of `gate check` as one value, and their quick reading."""

from collections.abc import Sequence
from typing import NamedTuple

from gate.cli.loading import request_from
from gate.cli.quick import read_flags
from gate.cli.reporter import FORMATS
from gate.draft import CHANNELS, DRAFT_KINDS
from gate.request import Request


class CheckOptions(NamedTuple):
    files: Sequence[str] = ()
    to: Sequence[str] = ()
    known: Sequence[str] = ()
    notes: Sequence[str] = ()
    allow: Sequence[str] = ()
    channel: str | None = None
    kind: str = "auto"
    policy: str | None = None
    format: str = "text"
    strict: bool = False
    jsonl: bool = False
    staged: bool = False
    range: str | None = None
    jobs: int = 1

    def request(self) -> Request:
        return request_from(self.to, self.known, self.notes, self.allow, self.channel, self.kind, self.strict)


_QUICK_FLAGS = {
    name: default for name, default in CheckOptions._field_defaults.items() if name not in ("files", "jobs")
}


def plain_check_options(arguments: Sequence[str]) -> CheckOptions | None:
    """None leaves the arguments to typer, with all help and errors."""
    if (read := read_flags(arguments, _QUICK_FLAGS)) is None:
        return None
    options = CheckOptions(read[0])._replace(**read[1])  # type: ignore[arg-type]
    is_valid = options.channel in (None, *CHANNELS) and options.kind in DRAFT_KINDS and options.format in FORMATS
    return options if is_valid else None
