"""Read a PDF's pages and its other objects."""

import logging  # noqa: F401  # the PDF libraries log, and a fork takes this module's lock

from gate.system.locks import fork_barrier

fork_barrier.go_first()
