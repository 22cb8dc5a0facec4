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


def channel_of(path: str, text: str = "", *, is_enclosed: bool = False) -> str:
    """Prose is `document`. Anything else is `code`, where placeholders, labels and paths are ordinary."""
    name = os.path.basename(path).lower()
    suffix = os.path.splitext(name)[1]
    starts_as_code = text.startswith("#!") or ("<svg" in text[:4096] and re.match(_PICTURE, text))
    if starts_as_code or name.startswith((".", *_BUILD_FILES)) or name.endswith("file"):
        return "document" if suffix == ".md" else "code"
    is_prose = not suffix or suffix in _PROSE_SUFFIXES or (is_enclosed and suffix in _SHOWN_SUFFIXES)
    return "document" if is_prose else "code"
