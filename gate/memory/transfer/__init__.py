"""Move entries into and out of a store: import, export and merge."""
