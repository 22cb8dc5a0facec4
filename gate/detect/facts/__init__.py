"""Find private facts, verbatim or reworded."""
