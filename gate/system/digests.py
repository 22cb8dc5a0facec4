"""Hashes without `hashlib`, whose import loads OpenSSL and is a tenth of a routine hook's run.

The standard `random` takes the same way round. This `sha256` is slow on long input, so it is for names only.
"""

import sys
from typing import TYPE_CHECKING

__all__ = ["blake2b", "sha256"]

if TYPE_CHECKING:
    from hashlib import blake2b, sha256
else:
    try:
        from _blake2 import blake2b

        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:  # a Python that was built without them
        from hashlib import blake2b, sha256
