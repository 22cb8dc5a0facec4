"""Choose a channel for a file by its name."""

import os

_PROSE_SUFFIXES = frozenset(
    ".adoc .asciidoc .doc .docx .eml .markdown .mbox .md .mdx .odp .ods .odt .org .pdf .pptx .rst .rtf .tex .text .txt "  # noqa: SIM905
    ".xlsx".split()
)
_BUILD_FILES = ("cmakelists.txt", "codeowners", "configure", "constraints", "gradlew", "requirements", "robots.txt")


def channel_of_path(path: str) -> str:
    """Prose is `document`. Anything else is `code`, where placeholders, labels and paths are ordinary."""
    name = os.path.basename(path).lower()
    suffix = os.path.splitext(name)[1]
    if name.startswith((".", *_BUILD_FILES)) or name.endswith("file"):
        return "document" if suffix == ".md" else "code"
    return "document" if suffix in _PROSE_SUFFIXES or not suffix else "code"
