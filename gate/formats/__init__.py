"""Turn strings, bytes, files and messages into drafts."""

from gate.formats.drafts import read_draft, read_drafts

__all__ = ["read_draft", "read_drafts"]
