"""The user's own record of what was stopped, flagged or let through by an exception."""
