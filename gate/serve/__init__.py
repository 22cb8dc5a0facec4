"""Long-running processes that stand between two programs."""
