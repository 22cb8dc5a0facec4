"""Read the contexts that a document gives itself: in its front matter, and round a section.

A mark that is not understood is an error, since ignoring it could leave a secret in an open note.
"""

import re
from difflib import get_close_matches
from typing import NamedTuple

from gate.audience.contexts import valid_context
from gate.errors import PolicyError, UsageError

_FRONT_MATTER = re.compile(r"\A[\ufeff\s]*(---|\+\+\+)[ \t]*\r?\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"""(?m)^([ \t]*)["']?([\w-]+)["']?[ \t]*[:=](.*)$""")
_CONTEXT_KEYS = ("gate-context", "context")
# Loose on purpose: whatever looks like a mark must turn out to be one.
_MARK_WORDS = (
    r"(?:(?:/|end)\s{0,4}gate\b|gate\s{0,4}[:=]|gate[\s_-]{1,4}(?:context|end|public|personal|project/|shared/|case/))"
)
_MARK = re.compile(
    rf"(?im)(?<!`)(?:<!-{{2,3}}\s{{0,8}}(?P<comment>{_MARK_WORDS}.{{0,200}}?)\s{{0,8}}(?:-{{2,3}}>|$)"
    rf"|\[ ?(?P<bracket>{_MARK_WORDS}[^\]\n]{{0,200}})\](?!\())"
)
_CLOSING = re.compile(r"(?i)(?:/|end)\s*gate|gate\s*:\s*end")
_OPENING = re.compile(r"(?i)gate\s*:\s*(?:context\s*=\s*)?(.+)")
_EXAMPLE = "write <!-- gate: case/acme --> before the section and <!-- /gate --> after it"


class Marks(NamedTuple):
    title: str | None
    context: str | None  # of the whole document
    # From each offset on: the context of a marked section, None outside one, and "" within a mark's own words.
    changes: list[tuple[int, str | None]]


def _unquoted(value: str) -> str:
    return re.sub(r"\s+#.*", "", value).strip().strip("\"'“”‘’")


def _context(value: str, place: str, advice: str = "") -> str:
    try:
        return valid_context(_unquoted(value))
    except UsageError as error:
        raise PolicyError(f"{place}: {error}; correct it{advice}") from None


def _is_context(value: str) -> bool:
    try:
        valid_context(_unquoted(value))
    except UsageError:
        return False
    return True


def _front_matter(source: str, path: str) -> tuple[str | None, str | None]:
    block = _FRONT_MATTER.match(source)
    if not block and not source.lstrip("\ufeff \t\r\n").startswith(("---", "+++")):
        return None, None
    fields: dict[str, tuple[str, str]] = {}
    start, end = block.span(2) if block else (0, len(re.split(r"\S\r?\n\r?\n", source, maxsplit=1)[0]) + 1)
    for found in _FIELD.finditer(source, start, end):
        key, value = found[2].lower().replace("_", "-"), found[3]
        is_meant = key in _CONTEXT_KEYS and not found[1]
        if key == "title":
            fields.setdefault(key, (value, ""))
        elif is_meant or (get_close_matches(key, _CONTEXT_KEYS, cutoff=0.8) and _is_context(value.strip(" [\r]"))):
            place = f"{path}, line {source.count(chr(10), 0, found.start()) + 1}"
            if not block:
                raise PolicyError(f"{place}: the front matter is never closed; end it with a line of ---")
            if not is_meant or key in fields:
                raise PolicyError(f"{place}: a context is given by one unindented `context:` line; correct it")
            fields[key] = value, place
    advice = ", or add `gate-context:` if `context` means something else here"
    context = next((_context(*fields[key], advice) for key in _CONTEXT_KEYS if key in fields), None)
    return _unquoted(fields["title"][0]) if "title" in fields else None, context


def read_marks(source: str, path: str) -> Marks:
    title, context = _front_matter(source, path)
    changes: list[tuple[int, str | None]] = []
    if block := _FRONT_MATTER.match(source):
        # Its other fields may say as much as the text does.
        for found in _FIELD.finditer(source, *block.span(2)):
            changes += [(found.start(), ""), (found.end() if "context" in found[2].lower() else found.start(3), None)]
    opened: list[tuple[str, str]] = []
    line, counted = 1, 0
    for found in _MARK.finditer(source):
        line, counted = line + source.count("\n", counted, found.start()), found.start()
        place, words = f"{path}, line {line}", (found["comment"] or found["bracket"]).strip()
        if _CLOSING.fullmatch(words):
            if not opened:
                raise PolicyError(f"{place}: this mark closes no section; {_EXAMPLE}")
            opened.pop()
        elif (opening := _OPENING.fullmatch(words)) and found[0].endswith((">", "]")):
            opened.append((_context(opening[1], place), place))
        else:
            raise PolicyError(f"{place}: this mark is not understood; {_EXAMPLE}")
        changes += [(found.start(), ""), (found.end(), opened[-1][0] if opened else None)]
    if opened:
        raise PolicyError(f"{opened[-1][1]}: this section is never closed; {_EXAMPLE}")
    return Marks(title, context, sorted(changes, key=lambda change: change[0]))


def body_start(source: str) -> int:
    block = _FRONT_MATTER.match(source)
    return block.end() if block else 0
