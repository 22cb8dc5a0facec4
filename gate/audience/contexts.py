"""Context names, and the patterns with which an audience lists them."""

from gate.errors import UsageError

PUBLIC = "public"
UNLABELLED = "unlabelled"
INTERNAL = "shared/internal"
KINDS = ("personal", "project", "shared", "case")


def kind_of(context: str) -> str:
    return context.partition("/")[0]


def is_within(context: str, ancestor: str) -> bool:
    """Return whether `context` is `ancestor` or lies below it. Segments match whole."""
    return context == ancestor or context.startswith(ancestor + "/")


def pattern_covers(pattern: str, context: str) -> bool:
    """Return whether an entry of `reads` takes in the context: `case/*` is everything below `case`."""
    return context.startswith(pattern[:-1]) if pattern.endswith("/*") else context == pattern


def valid_context(name: object, *, wildcard: bool = False) -> str:
    """Return the name in its one spelling (lower case), or raise without repeating it."""
    if not isinstance(name, str):
        raise UsageError("a context is a string, such as 'personal' or 'case/acme'")
    name = name.strip().lower()
    if name in (PUBLIC, UNLABELLED):
        return name
    segments = name.split("/")
    if segments[0] not in KINDS:
        raise UsageError("a context starts with personal, project, shared or case, as in 'case/acme'")
    if wildcard and segments[-1] == "*":
        segments.pop()
    if not all(segment and segment == segment.strip() and segment.isprintable() for segment in segments):
        raise UsageError("a context has no empty segment and no space round a '/', as in 'case/acme'")
    if any("*" in segment for segment in segments):
        raise UsageError("'*' stands only at the end of an entry of `reads`, as in 'case/*'")
    return name
