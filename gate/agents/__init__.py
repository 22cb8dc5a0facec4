"""The hook that stands between a coding agent and its tools."""
