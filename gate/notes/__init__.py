"""Notes on disk and their context marks, for documents, fact files and imports alike."""
