"""The one reading of today's date, so that allowances, grants and retention all end on the same day."""

import time


def today() -> str:
    """Return the local date in ISO form, in which dates compare as text."""
    return time.strftime("%Y-%m-%d")
