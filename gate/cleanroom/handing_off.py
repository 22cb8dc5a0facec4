"""Write a package for a fresh agent or a colleague to finish, and check what comes back."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gate.api import Gate
from gate.audience.contexts import PUBLIC
from gate.cleanroom.addressee import Addressee
from gate.cleanroom.answers import after_prompt
from gate.cleanroom.package import Package, pack
from gate.cleanroom.stranger import CommandError, Listener, ask, valid_command
from gate.errors import GateError, UsageError
from gate.failing import check_safely, failing_closed, only_gate_errors
from gate.formats.recognise import is_binary
from gate.report import Report
from gate.request import Request
from gate.system.userdirs import make_private_folder, write_private
from gate.values import Fact

if TYPE_CHECKING:
    from gate.api import AnyDraft, KnownTexts, Recipients, Texts
    from gate.memory_api import Memory

# Any other ending of a file's name may be a word of the author's own.
_SUFFIXES = ".txt .md .markdown .rst .tex .html .htm .eml .rtf .pdf .docx .pptx .xlsx .odt .odp .ods .csv .ipynb .zip"
_INSTRUCTIONS = """
Finish the draft below for its reader, in the style given. Keep its facts and add none.
Print only the finished text, with no remark before or after it.
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Handoff:
    """A package that passed the gate. It remembers the readers, notes and settings, to check the result on."""

    folder: str = field(repr=False)
    files: tuple[str, ...]
    report: Report
    _package: Package = field(repr=False)
    _notes: Sequence[str] = field(repr=False)
    _channel: str | None = field(repr=False)

    @property
    def _header_recipients(self) -> list[str]:
        """As `to` would name them. A header never names an audience or a context."""
        return [name if "@" in name else PUBLIC for name in self._package.addressee.found]

    def check(self, returned: AnyDraft, *, kind: str = "auto") -> Report:
        """Check the text that came back, for everyone whom the draft was for."""
        with failing_closed():
            addressee = self._package.addressee
            draft = addressee.checker.read(returned, kind)
            draft = draft._replace(recipients=[*addressee.found, *draft.recipients])
            request = addressee.request._replace(
                notes=self._notes, channel=self._channel or self._package.draft.channel
            )
            return check_safely(addressee.checker, draft, request)

    def finish(
        self, command: Sequence[str | os.PathLike[str]], *, timeout: float = 300, on_output: Listener | None = None
    ) -> tuple[str, Report]:
        """Have `command` finish the draft in an empty folder. Raises `Blocked` if what it prints is."""
        with failing_closed():
            prompt, last_line = self._package.prompt(_INSTRUCTIONS)
        with only_gate_errors():
            text = ask("finisher", valid_command(command, timeout), prompt, timeout, on_output)
            text = after_prompt(text, last_line).lstrip("\r\n")
            if not text.strip():
                raise CommandError("the finisher printed no text; give a command that writes to standard output")
            report = self.check(text.encode())
            report.raise_if_blocked()
            return text, report


def handoff(
    draft: AnyDraft,
    to: Recipients = None,
    *,
    out: str | os.PathLike[str],
    reader: str | None = None,
    style: str | None = None,
    facts: Iterable[Fact] | None = None,
    known: KnownTexts = None,
    notes: Texts = None,
    channel: str | None = None,
    kind: str = "auto",
    strict: bool | None = None,
    allow: Texts = None,
    memory: Memory | None = None,
    gate: Gate | None = None,
) -> Handoff:
    """Write the draft, `reader.md` and `style.md` to a new or empty folder.

    Raises `Blocked`, and writes nothing, if any of them is. `notes` and `known` serve the check and are not written.
    """
    with failing_closed():
        if not isinstance(out, str | os.PathLike) or not os.fspath(out):
            raise UsageError("`out` is the path of a new or empty folder")
        request = Request.of(
            to, facts=facts, known=known, notes=notes, channel=channel, kind=kind, strict=strict, allow=allow
        )
        package = pack(draft, Addressee(gate, request, memory), reader=reader, style=style)
        package.report.raise_if_blocked()
        data = package.source.encode(errors="replace") if isinstance(package.source, str) else bytes(package.source)
        texts = {f"{name}.md": text for name, text in package.portrait._asdict().items() if text}
        files = {f"draft{_suffix(package, data, kind)}": data}
        files |= {name: f"{text}\n".encode(errors="replace") for name, text in texts.items()}
        _write_whole(os.fspath(out), files)
        return Handoff(
            folder=os.path.abspath(out),
            files=tuple(files),
            report=package.report,
            _package=package,
            _notes=request.notes,
            _channel=channel,
        )


def _suffix(package: Package, data: bytes, kind: str) -> str:
    own = os.path.splitext(package.draft.path or "")[1].lower()
    if own in _SUFFIXES.split():
        return own
    if package.draft.channel == "email":
        return ".eml"
    return ".html" if kind == "html" else ".bin" if is_binary(data) else ".txt"


def _write_whole(out: str, files: Mapping[str, bytes]) -> None:
    """Anything already in the folder would be handed over unchecked, and half a package is none."""
    is_new, written = not os.path.lexists(out), []
    try:
        if not is_new and os.listdir(out):
            raise UsageError("the folder for the package is not empty; name a new or empty one")
        make_private_folder(out)
        for name, data in files.items():
            written.append(os.path.join(out, name))
            write_private(written[-1], data)
    except OSError as error:
        with suppress(OSError):
            for path in filter(os.path.exists, written):
                os.unlink(path)
            if is_new:
                os.rmdir(out)
        raise GateError(f"the package could not be written: {error.strerror}; name another folder") from None
