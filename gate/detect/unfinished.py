"""Say where a regex has begun to match at the end of a text that is still being written."""

from collections.abc import Callable
from typing import Any

from gate.match import Cause
from gate.system.memo import remembered

Blocks = Callable[[Cause], bool]  # whether a match of this cause could block the send
_SECONDS = 1.0


@remembered(1 << 19)
def _until_the_end(expression: str) -> Any:
    """The group takes the path of a real match and then fails, so the one outcome left is running out of text."""
    import regex

    comment_end = "\n" if regex.compile(expression).flags & regex.VERBOSE else ""
    return regex.compile(f"(?>{expression}{comment_end})(?!)")


def begun_at(expression: str, text: str, start: int = 0) -> int:
    """Return the first place from `start` on where more text could make or change a match."""
    try:
        found = _until_the_end(expression).search(text, start, partial=True, timeout=_SECONDS)
    except TimeoutError:
        return start
    return int(found.start()) if found else len(text)
