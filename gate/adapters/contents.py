"""Read what a guarded argument holds: texts, mails, and files given by path or in Base64."""

from __future__ import annotations

import os
import re
import stat
from pathlib import Path
from typing import Any

from gate.adapters.arguments import Leaf, leaves
from gate.adapters.checkpoint import log
from gate.checker import Checker
from gate.draft import Draft
from gate.errors import InputError, UsageError
from gate.formats.attachments import Attachment, decode_base64, read_attachments
from gate.formats.drafts import with_texts
from gate.system.files import cause_of

FILE_KINDS = ("path", "base64")
_LONGEST_NAME = 300
# The fields that mail and chat APIs put beside a file's Base64.
_NAME_FIELD = r"(?i)(file_?)?name"
_FIELD = rf"{_NAME_FIELD}|(content|mime|media)?[_-]?(type|id|disposition)|encoding|size|title|description"


def read_argument(checker: Checker, name: str, value: object, kind: str, *, is_attachment: bool) -> list[Draft]:
    """Read all that it holds, and name the parts after it: "body", "attachments 2, slide 4 notes"."""
    items = list(leaves(value, name))
    if kind not in FILE_KINDS:
        if kind == "auto" and any(_names_a_file(item.value) for item in items):
            log.warning("argument %r names a file, which was not read; give it the kind 'path', or 'text'", name)
        return [_read(checker, label, item.value, kind, is_attachment) for label, item in _numbered(name, items)]
    beside = [item for item in items if _describes_a_file(item, kind)]
    files = _numbered(name, [item for item in items if not _describes_a_file(item, kind) and item.value != ""])
    drafts = [with_texts(Draft([]), {name: str(item.value)}, "code") for item in beside]
    if kind == "path":
        paths = [(label, _path(checker, label, item.value)) for label, item in files]
        return drafts + [_read(checker, label, path, "auto", is_attachment) for label, path in paths]
    encoded = [_attachment(label, item) for label, item in files]
    if is_attachment:
        return [*drafts, read_attachments(encoded, name)]
    for file in encoded:
        header, data = decode_base64(file.encoded, file.place)
        drafts.append(with_texts(_read(checker, file.label, data, "auto", False), {file.label: header}, "code"))
    return drafts


def _numbered(name: str, items: list[Leaf]) -> list[tuple[str, Leaf]]:
    return [(f"{name} {number}" if len(items) > 1 else name, item) for number, item in enumerate(items, 1)]


def _read(checker: Checker, label: str, source: object, kind: str, is_attachment: bool) -> Draft:
    def under(name: str) -> str:
        return label if name == "body" else f"{label}, {name}"

    draft = checker.read(source, kind, is_attachment=is_attachment)
    if draft.id:  # a file goes out under its name
        draft = with_texts(draft, {"file name": draft.id.replace("\\", "/").rpartition("/")[2]}, "code")
    parts = [
        part._replace(name=under(part.name), places=[(offset, under(place)) for offset, place in part.places])
        for part in draft.parts
    ]
    return draft._replace(parts=parts, unread=[entry._replace(part=under(entry.part)) for entry in draft.unread])


def _names_a_file(value: object) -> bool:
    """It is not read on a guess, or a model could have any file quoted back by sending its name as a message."""
    return isinstance(value, str) and len(value) <= _LONGEST_NAME and os.path.isfile(value)


def _describes_a_file(item: Leaf, kind: str) -> bool:
    if kind == "path":  # no field is taken for a mere name, since `filename` may be what the function opens
        return item.is_key and isinstance(item.value, str) and not os.path.isfile(item.value)
    return item.is_key or re.fullmatch(_FIELD, str(item.field)) is not None


def _path(checker: Checker, label: str, value: Any) -> Path:
    if not isinstance(value, str | bytes | os.PathLike):
        raise UsageError(f"{label}: the kind 'path' takes a str or a Path, not a {type(value).__name__}")
    path = os.fsdecode(value)
    try:
        if stat.S_ISREG(os.stat(path).st_mode):  # a pipe would be used up, and a device may never end
            return Path(path)
        cause = "not a regular file"
    except (OSError, ValueError) as error:
        cause = cause_of(error)
    shown = path if len(path) <= _LONGEST_NAME and path.isprintable() else "the path"
    problem = InputError(f"{label}: {shown} cannot be read ({cause}); give the path of one existing file")
    raise checker.without_private_name(problem, shown)


def _attachment(label: str, item: Leaf) -> Attachment:
    if not isinstance(item.value, str | bytes):
        raise UsageError(f"{label}: the kind 'base64' takes a str or bytes, not a {type(item.value).__name__}")
    names = (value for field, value in item.record.items() if re.fullmatch(_NAME_FIELD, str(field)))
    # The name is checked as the text that it is. Only its ending is needed here, to tell the format.
    ending = os.path.splitext(str(next(names, item.field)))[1]
    return Attachment(label, label, ending, item.value)
