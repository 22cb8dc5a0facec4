"""Drop the separators from folded text, so that one key finds `blue heron`, `blue_heron` and `BlueHeron`."""

# Beside the separators proper: what starts a wrapped line (`> `, `# `, ` * `) and Markdown's emphasis.
SEPARATORS = " \t\r\n-_./\\+,>#*`~"
_SEPARATOR_BYTES = SEPARATORS.encode()
_MASK = bytes(byte in _SEPARATOR_BYTES for byte in range(256))


def squeeze(lower: str) -> str:
    encoded = _replace_url_spaces(lower, "").encode("utf-8", "surrogatepass")
    return encoded.translate(None, _SEPARATOR_BYTES).decode("utf-8", "surrogatepass")


def _replace_url_spaces(lower: str, new: str) -> str:
    return lower.replace("%20", new) if "%" in lower else lower  # one character is found far faster than three


class Unsqueezer:
    """Turns positions in `squeeze(lower)` into positions in `lower`, at a cost that follows the distance moved."""

    def __init__(self, lower: str) -> None:
        self._mask = _replace_url_spaces(lower, "   ").encode("ascii", "replace").translate(_MASK)
        self._squeezed = 0
        self._position = self._mask.find(0)

    def position(self, squeezed: int) -> int:
        mask, position, missing = self._mask, self._position, squeezed - self._squeezed
        while missing > 0:
            start = position + 1
            if mask[start]:
                start = mask.find(0, start)
            position = start + missing - 1
            missing = mask.count(1, start, position + 1) if missing > 1 else 0
        while missing < 0:
            stop = mask.rfind(0, 0, position) + 1
            position = stop + missing
            missing = -mask.count(1, position, stop)
        self._squeezed, self._position = squeezed, position
        return position
