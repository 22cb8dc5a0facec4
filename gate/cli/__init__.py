"""The command line. A command is a function that returns its exit code or raises a GateError."""

PASSED = 0
BLOCKED = 1
COULD_NOT_CHECK = 2
