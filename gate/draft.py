"""A draft as the core sees it: named parts of text, whatever format they came from."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from gate.match import Cause

CHANNELS = ("email", "commit", "pr", "document", "chat", "code")
DRAFT_KINDS = ("auto", "text", "mail", "html")


class SourceMap(Protocol):
    """Leads from text extracted out of a text format (HTML, Markdown, JSON) back to its source."""

    @property
    def source(self) -> str: ...

    def span(self, start: int, end: int) -> tuple[int, int]: ...


class Tree(Protocol):
    """The files that the reader of a commit or pull request can open."""

    def place_of(self, path: str) -> Literal["tree", "local", "nowhere", "unknown"]:
        """`local` is a file that is only in the writer's work tree, ignored or untracked."""

    def explains(self, label: str, text: str) -> bool:
        """Return whether a document says what `text` means by a label such as "Task 4" or "C1"."""


class Part(NamedTuple):
    """One stretch of text. Parts that share a name are views of one source, and a leak in both is reported once."""

    name: str
    text: str
    source_map: SourceMap | None = None
    # Ascending (offset, name) pairs that cut the source into pieces with a name of their own, such as a sheet's cells.
    places: Sequence[tuple[int, str]] = ()
    channel: str | None = None  # overrides the draft's, as for the code cells of a notebook
    first_line: int = 1
    # Gives the file of a picture that stands here. Only a policy with OCR calls it, so parsers need no setting.
    picture: Callable[[], bytes] | None = None


def source_of(part: Part) -> str:
    """Return the text that a finding's offsets count in."""
    return part.source_map.source if part.source_map else part.text


class Unread(NamedTuple):
    """Something that opened but could not be scanned. It becomes an `input.*` finding."""

    part: str
    rule: str
    message: str  # fixed wording, never content: it is shown in shared logs too


class Draft(NamedTuple):
    parts: Sequence[Part]
    id: str | None = None
    unread: Sequence[Unread] = ()
    # From headers, an envelope, git or a tool call. These never name an audience or a context.
    recipients: Sequence[str] = ()
    channel: str | None = None  # what the format suggests; the caller's own choice wins
    path: str | None = None  # for `allow` with `paths`
    commit: str | None = None  # for `allow` with `commits`
    causes: Sequence[Cause] = ()  # what the draft is as a whole, such as a memory store; judged like any match
    top: str | None = None  # the repository that `path` counts from, for a file that git stores
    tree: Tree | None = None  # asked only about references that were found
