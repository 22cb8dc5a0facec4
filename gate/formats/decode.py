"""Decode bytes as text, whatever the locale."""

from gate.errors import InputError


def decode_text(data: bytes, name: str) -> tuple[str, str]:
    """Return the text, without any byte-order mark, and the codec that writes it back. Raise if it is not text."""
    try:
        return data.decode("utf-8-sig"), "utf-8"
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: byte {error.start} is not UTF-8") from None
