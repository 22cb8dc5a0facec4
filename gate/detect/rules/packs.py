"""Load the built-in rules from patterns/rules."""

import os
from functools import cache

from gate.detect.rules.model import Form, Rule
from gate.match import Cause
from gate.system.cache import cached, file_bytes
from gate.system.shipped import shipped

_STORED_FORMAT = b"5"  # raise it when the same packs would give another result


@cache
def builtin_rules() -> tuple[Rule, ...]:
    folder = shipped("patterns", "rules")
    paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".toml")]

    def build() -> list[Rule]:
        from gate.detect.rules.schema import read_packs  # pydantic is too slow to import on every run

        return read_packs(paths)

    # The slot names the folder, so that two installations do not keep evicting each other.
    inputs = [*file_bytes(paths), _STORED_FORMAT, repr((Rule._fields, Form._fields)).encode()]
    stored = cached(f"rules:{folder}", inputs, build)
    return tuple(Rule._make([Cause(*cause), *rest, list(map(Form._make, forms))]) for cause, *rest, forms in stored)
