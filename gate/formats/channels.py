"""Tell prose from code, by a file's name and how it starts."""

import os
import re

_PROSE_SUFFIXES = frozenset(
    ".adoc .asciidoc .doc .docx .eml .markdown .mbox .md .mdx .odp .ods .odt .org .pdf .pptx .rst .rtf .tex .text .txt "  # noqa: SIM905
    ".xlsx".split()
)
_BUILD_FILES = ("cmakelists.txt", "codeowners", "configure", "constraints", "gradlew", "requirements", "robots.txt")
# These are sources in a repository, but someone who is sent one sees a page, a table or an invite.
_SHOWN_SUFFIXES = (".csv", ".htm", ".html", ".ics", ".ipynb", ".tsv", ".vcf", ".xhtml")
_PICTURE = r"\s*+(?:<[?!][^<>]*+>\s*+)*+<svg\b"
# Plain text that is named a template, or lies at most two levels below a folder of them.
_TEMPLATE = r"(?:^|[/_.-])templates?(?:/[^/]+){1,2}$|[_.-]template\.\w+$"


def channel_of(path: str, text: str = "", *, is_enclosed: bool = False) -> str:
    """Prose is `document`. Anything else is `code`, where placeholders, labels and paths are ordinary."""
    name = os.path.basename(path).lower()
    suffix = os.path.splitext(name)[1]
    starts_as_code = text.startswith("#!") or ("<svg" in text[:4096] and re.match(_PICTURE, text))
    if starts_as_code or name.startswith((".", *_BUILD_FILES)) or name.endswith("file"):
        return "document" if suffix == ".md" else "code"
    if not is_enclosed and _is_source(path.lower().replace(os.sep, "/"), suffix, text):
        return "code"
    is_prose = not suffix or suffix in _PROSE_SUFFIXES or (is_enclosed and suffix in _SHOWN_SUFFIXES)
    return "document" if is_prose else "code"


def _is_source(path: str, suffix: str, text: str) -> bool:
    """A template's gaps are meant, and XML without a suffix is data. Sent to someone, either is read as it stands."""
    if suffix in ("", ".md", ".rst", ".txt") and re.search(_TEMPLATE, path):
        return True
    return not suffix and text.startswith("<?xml")
