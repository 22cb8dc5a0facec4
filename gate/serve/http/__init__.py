"""`gate serve`. The server's process only moves bytes; drafts are parsed and checked by its workers."""
