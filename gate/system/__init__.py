"""Files, folders, caches and processes. Nothing here knows about drafts."""
