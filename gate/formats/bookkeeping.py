"""Tell a format's bookkeeping from words. A field's name never decides that alone, since people type anywhere."""

import re

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_ZONE = r"(?:[+-]\d{4}|UTC?|GMT|[A-Z]{1,2}[SD]?T)\b"
_MAIL_DATE = (
    rf"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? ++)?(?:\d\d? ++{_MONTH} ++\d{{2,4}}|{_MONTH} ++\d\d?) ++"
    rf"\d\d?:\d\d(?::[\d.]++)?(?: ++(?:{_ZONE}|\({_ZONE}\)|\d{{4}}\b))*+"
)
_SOFTWARE = (
    r"(?:Microsoft|Adobe|Acrobat|macOS|Mac OS X|iOS)(?:[ ®]++(?:Microsoft|Office|Macintosh|Word|Excel|PowerPoint"
    r"|Compatible|for|PDF|Library|Distiller|Version))*+|(?:Libre|Open)Office(?:/[\w./$-]++|_project)?"
    r"|Quartz PDFContext|Skia/PDF|cairo(?= \d)"
)
_STAMP = (
    rf"[\W\d_]*+|true|false|[a-z]{{2}}(?:-[A-Z]{{2}})?|(?:D:|-?P)?T?\d[\d.:'TZDHMS+-]*+|{_SOFTWARE}"
    r"|(?:uuid:|xmp\.[a-z]id:|[{#])?(?=[A-Fa-f-]*+\d)[0-9A-Fa-f-]++\}?"
)


def is_stamp(value: str) -> bool:
    """Return whether all of this is a number, time, id, switch, language or the name of the program that wrote it."""
    return re.fullmatch(_STAMP, value.strip()) is not None


def without_software(text: str) -> str:
    return re.sub(_SOFTWARE, "", text)


def without_noise(text: str) -> str:
    """Take out a mail's dates, signatures and random ids, which would match facts and short terms by chance."""
    return re.sub(r"[A-Za-z0-9+/]{20,}+=*", _words_among_noise, re.sub(_MAIL_DATE, "", text))


def _words_among_noise(run: re.Match[str]) -> str:
    # Random data changes between small letters, capitals and digits at about every second character.
    if len(re.findall(r"[a-z]++|[A-Z]++|\d++|.", run[0])) < 0.4 * len(run[0]):
        return run[0]
    words = re.findall(r"(?:[A-Z]?[a-z]{3,}+)++|[A-Z]{6,}+", run[0])
    return " , ".join(word for word in words if len(word) >= 6)
