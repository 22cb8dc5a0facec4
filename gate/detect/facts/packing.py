"""A fact's profiles as bytes, for a store's index: unpacking them costs a new process far less than analysing."""

import marshal

from gate.detect.facts.profile import Profile, Sensitive, profiles
from gate.system.memo import remembered

FIELDS = " ".join(Profile._fields + Sensitive._fields)  # what was packed with other fields cannot be unpacked
_MARSHAL_VERSION = 4  # every supported Python reads it


def packed_profiles(text: str) -> bytes:
    plain = [
        (tuple(profile._replace(sensitive=None)), profile.sensitive and tuple(profile.sensitive))
        for profile in profiles(text)
    ]
    return marshal.dumps(plain, _MARSHAL_VERSION)


@remembered(1 << 22)
def unpacked_profiles(packed: bytes) -> tuple[Profile, ...]:
    """Only for bytes that this user's gate wrote: `marshal` runs no code, but is not hardened against forgery."""
    return tuple(
        Profile._make(fields)._replace(sensitive=Sensitive._make(sensitive)) if sensitive else Profile._make(fields)
        for fields, sensitive in marshal.loads(packed)
    )
