"""Read the contexts that a note gives itself: in its front matter, and round a section.

A mark that is not understood is an error, since ignoring it could leave a secret in an open note.
"""

import re
from collections.abc import Collection, Iterator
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


class Field(NamedTuple):
    span: tuple[int, int]  # of its value
    value: str


class Marks(NamedTuple):
    context: str | None  # of the whole note
    title: str | None
    fields: dict[str, Field]  # the one-line values of the front matter
    # In order, the spans that are not the note's own words, each with the context of the marked section after it.
    marks: list[tuple[int, int, str | None]]

    def pieces(self, start: int, end: int) -> Iterator[tuple[str | None, int, int]]:
        """Yield the context and the span of each stretch between two marks."""
        section = None
        for first, last, following in [*self.marks, (end, end, None)]:
            if start < min(first, end):
                yield section or self.context, start, min(first, end)
            start, section = max(start, last), following

    def gives_contexts(self) -> bool:
        return bool(self.context) or any(section for _, _, section in self.marks)

    def refuse_in_mail(self, place: str) -> None:
        if self.gives_contexts():
            problem = "a mail cannot set its own context, since anyone may send one; save it as a note"
            raise PolicyError(f"{place}: {problem}")


def read_marks(source: str, path: str, aliases: Collection[str] = (), *, field_names: bool = True) -> Marks:
    """`aliases` are accepted beside the valid contexts. Without `field_names`, those too are left out of the pieces."""
    block = _FRONT_MATTER.match(source)
    if not block and source.lstrip("\ufeff \t\r\n").startswith(("---", "+++")):
        opening = re.split(r"(?<=\S)\r?\n\r?\n", source, maxsplit=1)[0]
        if line := next(filter(_gives_context, _FIELD.finditer(opening)), None):
            raise _error(path, line, "the front matter is never closed; end it with a line of ---")
    lines = list(_FIELD.finditer(source, *block.span(2))) if block else []
    context = _note_context(lines, path, aliases)
    hidden = [line.span() for line in lines if _gives_context(line)]
    if not field_names:
        hidden += [(line.start(), line.start(3)) for line in lines]
    sections = _section_marks(source, path, aliases)
    marks, section = [], None
    for span in sorted([*hidden, *sections]):
        section = sections.get(span, section)
        marks.append((*span, section))
    title = next((_unquoted(line[3]) for line in lines if _name(line) == "title"), None)
    fields = {line[2]: Field(line.span(3), line[3].strip().strip("\"'")) for line in lines if line[3].strip()}
    return Marks(context, title, fields, marks)


def body_start(source: str) -> int:
    block = _FRONT_MATTER.match(source)
    return block.end() if block else 0


def _note_context(lines: list[re.Match[str]], path: str, aliases: Collection[str]) -> str | None:
    given: dict[str, re.Match[str]] = {}
    for line in filter(_gives_context, lines):
        if line[1] or _name(line) not in _CONTEXT_KEYS or _name(line) in given:
            raise _error(path, line, "a context is given by one unindented `context:` line; correct it")
        given[_name(line)] = line
    if not (chosen := given.get("gate-context") or given.get("context")):
        return None
    try:
        return _context(chosen[3], aliases)
    except UsageError as error:
        advice = "correct it, or add `gate-context:` if `context` means something else here"
        raise _error(path, chosen, f"{error}; {advice}") from None


def _gives_context(line: re.Match[str]) -> bool:
    """A misspelt or indented key counts, so that it is refused, if its value is a context."""
    if _name(line) in _CONTEXT_KEYS and not line[1]:
        return True
    try:
        _context(line[3].strip(" [\r]"), ())
    except UsageError:
        return False
    from difflib import get_close_matches

    return bool(get_close_matches(_name(line), _CONTEXT_KEYS, cutoff=0.8))


def _section_marks(source: str, path: str, aliases: Collection[str]) -> dict[tuple[int, int], str | None]:
    opened: list[tuple[str, re.Match[str]]] = []
    sections = {}
    for mark in _MARK.finditer(source):
        words = (mark["comment"] or mark["bracket"]).strip()
        if _CLOSING.fullmatch(words):
            if not opened:
                raise _error(path, mark, f"this mark closes no section; {_EXAMPLE}")
            opened.pop()
        elif (opening := _OPENING.fullmatch(words)) and mark[0].endswith((">", "]")):
            try:
                opened.append((_context(opening[1], aliases), mark))
            except UsageError as error:
                raise _error(path, mark, f"{error}; correct it") from None
        else:
            raise _error(path, mark, f"this mark is not understood; {_EXAMPLE}")
        sections[mark.span()] = opened[-1][0] if opened else None
    if opened:
        raise _error(path, opened[-1][1], f"this section is never closed; {_EXAMPLE}")
    return sections


def _name(line: re.Match[str]) -> str:
    return line[2].lower().replace("_", "-")


def _unquoted(value: str) -> str:
    return re.sub(r"\s+#.*", "", value).strip().strip("\"'“”‘’")


def _context(value: str, aliases: Collection[str]) -> str:
    name = _unquoted(value).lower()
    return name if name in aliases else valid_context(name)


def _error(path: str, found: re.Match[str], problem: str) -> PolicyError:
    line = found.string.count("\n", 0, found.start()) + 1
    return PolicyError(f"{path}, line {line}: {problem}")
