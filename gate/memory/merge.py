"""Released pickles name this module."""

from gate.memory.transfer.merge import Imported as Imported
