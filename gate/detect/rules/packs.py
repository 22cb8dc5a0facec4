"""Load the built-in rules from patterns/rules."""

import json
import os
import re
import zlib
from binascii import a2b_base64, b2a_base64
from functools import cache
from typing import Any, Literal, NamedTuple

from gate.match import Cause
from gate.system.cache import cached, file_bytes
from gate.system.shipped import shipped

_PUNCTUATION = re.compile(r"\W+")
OPENING_LENGTH = 16
_STORED_FORMAT = b"2"  # raise it when the same packs would give another result


class Guard(NamedTuple):
    """A regex that must, or must not, be found beside a match."""

    side: Literal["before", "after", "around"]
    wanted: bool
    regex: str


class Form(NamedTuple):
    """One way of writing what a rule finds. The fields are described in docs/internals/rules.md."""

    regex: str  # empty in a cue form
    cues: list[str]  # each is phrases joined by `|`, with a space on every whole word's edge
    unless: str
    in_brackets: bool
    longest: int | None
    keys: list[str]  # the triggers, folded and squeezed
    openings: str  # the same as `opening` gives them, joined by `|`
    locator: str | None
    reach: int
    case_sensitive: bool
    channels: list[str]
    guards: list[Guard]
    checks: list[str]
    delete: Literal["span", "line"] | None
    explains: bool


class PackedForm(NamedTuple):
    """What triggers a form. A hook needs the rest of only a few, so that is decoded on first use."""

    keys: str  # joined by spaces
    locator: str | None
    channels: list[str]
    packed: str

    @classmethod
    def of(cls, form: Form) -> "PackedForm":
        return cls(" ".join(form.keys), form.locator, form.channels, pack_value(form))


class Rule(NamedTuple):
    cause: Cause
    channels: tuple[str, ...]
    finds: str
    harm: str
    examples: str  # packed
    forms: tuple[PackedForm, ...]

    @property
    def must_match(self) -> tuple[str, ...]:
        return tuple(_unpack_value(self.examples)[0])

    @property
    def must_not_match(self) -> tuple[str, ...]:
        return tuple(_unpack_value(self.examples)[1])


def pack_value(value: object) -> str:
    """Return a value as one short string, which costs next to nothing to read from the cache."""
    return b2a_base64(zlib.compress(json.dumps(value).encode()), newline=False).decode()


def _unpack_value(packed: str) -> Any:
    return json.loads(zlib.decompress(a2b_base64(packed)))


@cache
def unpack_form(packed: str) -> Form:
    return Form._make(_unpack_value(packed))


def opening(text: str) -> str:
    """Return the first words of a text. Unlike a squeezed key, this tells "todo" from "to do" and "doc" from "dock"."""
    return _PUNCTUATION.sub(" ", text)[:OPENING_LENGTH]


def pack_paths() -> list[str]:
    folder = shipped("patterns", "rules")
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".toml")]


@cache
def builtin_rules() -> tuple[Rule, ...]:
    paths = pack_paths()

    def build() -> Any:
        from gate.detect.rules.schema import read_packs  # pydantic is too slow to import on every run

        return read_packs(paths)

    # The slot names the folder, so that two installations do not keep evicting each other.
    inputs = [*file_bytes(paths), _STORED_FORMAT, repr(Form._fields).encode()]
    stored = cached(f"rules:{os.path.dirname(paths[0])}", inputs, build)
    return tuple(
        Rule(Cause(*cause), tuple(channels), finds, harm, examples, tuple(map(PackedForm._make, forms)))
        for cause, channels, finds, harm, examples, forms in stored
    )
