"""Read the words in a draft's pictures with Tesseract, for a policy that asks for it."""

import os
import shutil
import subprocess
import time
from hashlib import sha256

from gate.draft import Draft, Unread
from gate.errors import InputError, PolicyError
from gate.formats.table import new_collector

LANGUAGES = ("eng", "tur", "fas")
SECONDS_A_PICTURE = 30
SECONDS_A_DRAFT = 45  # an agent gives its hook 60
MAX_PICTURE_BYTES = 32 << 20
INSTALL = (
    "`apt-get install tesseract-ocr tesseract-ocr-tur tesseract-ocr-fas` or `brew install tesseract tesseract-lang`"
)
_RULE = "input.image"
_READ = "read by OCR, which misses words; look at this picture before you send it"
_FAILED = "OCR could not open this picture, so it was not scanned; look at it before you send it"


def with_pictures_read(draft: Draft) -> Draft:
    """Return the draft with a part for the words of each picture. What was named as not scanned stays named."""
    program = find_tesseract()  # even with no picture, so that a missing program shows on the first check
    pictures = [(part.name, part.picture) for part in draft.parts if part.picture]
    if not pictures:
        return draft
    name = draft.id or "draft"
    command = [program, "stdin", "stdout", "-l", "+".join(languages_of(program))]
    deadline = time.monotonic() + SECONDS_A_DRAFT
    texts: dict[bytes, str | None] = {}  # a logo may come many times
    collector = new_collector(name)
    unread = {(each.part, each.rule): each for each in draft.unread}
    for place, load in pictures:
        picture = load()
        if len(picture) > MAX_PICTURE_BYTES:
            raise InputError(f"{name}: has a picture of more than {MAX_PICTURE_BYTES >> 20} MB, the limit for OCR")
        if (key := sha256(picture).digest()) not in texts:
            try:
                seconds = min(SECONDS_A_PICTURE, deadline - time.monotonic())
                texts[key] = _output(command, picture, seconds) if picture else None
            except subprocess.TimeoutExpired:
                limits = f"{SECONDS_A_PICTURE} s a picture and {SECONDS_A_DRAFT} s a draft"
                raise InputError(f"{name}: OCR is past its limit of {limits}. Check its pieces separately") from None
        if (text := texts[key]) is None:
            unread[place, _RULE] = Unread(place, _RULE, _FAILED)
            continue
        # Misread words would set off the rules for prose.
        collector.add("picture text" if place == "body" else f"{place}, picture text", text, channel="code")
        if (place, _RULE) in unread:
            unread[place, _RULE] = Unread(place, _RULE, _READ)
    return draft._replace(parts=[*draft.parts, *collector.parts], unread=[*unread.values(), *collector.unread])


def find_tesseract() -> str:
    if program := shutil.which("tesseract"):
        return program
    raise PolicyError(f"[input] ocr is on, but `tesseract` is not on the PATH; install it with {INSTALL}")


def languages_of(program: str) -> list[str]:
    """Return those of our languages that are installed. Every further one would slow each picture."""
    try:
        installed = (_output([program, "--list-langs"], b"", SECONDS_A_PICTURE) or "").split()
    except subprocess.TimeoutExpired:
        installed = []
    if languages := [language for language in LANGUAGES if language in installed]:
        return languages
    raise PolicyError(f"[input] ocr is on, but `tesseract` lists none of {', '.join(LANGUAGES)}; run {INSTALL}")


def _output(command: list[str], data: bytes, seconds: float) -> str | None:
    """Return None if the program fails. The picture goes through a pipe, so no copy of it is left on disk."""
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}  # its threads spin, and stall a busy machine
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=seconds, env=environment)
    except OSError:
        raise PolicyError(f"[input] ocr is on, but `tesseract` does not start; install it with {INSTALL}") from None
    return None if done.returncode else done.stdout.decode(errors="replace")
