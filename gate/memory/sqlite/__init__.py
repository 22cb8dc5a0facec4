"""The store as one SQLite file, with its index, its backups and the files beside it."""
