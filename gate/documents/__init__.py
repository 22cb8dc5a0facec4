"""Internal documents, which may inform a draft but never be quoted or named."""
