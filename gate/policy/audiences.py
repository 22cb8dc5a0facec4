"""Join the audiences and allowances of several policy files."""

import os
from collections.abc import Iterator, Sequence

from gate.audience.contexts import KINDS, PUBLIC, UNLABELLED, kind_of
from gate.audience.readers import canonical_name
from gate.errors import GateError, PolicyError
from gate.policy.model import (
    Allowance,
    Authority,
    DeclaredAudience,
)
from gate.policy.parse import Source, read_watched
from gate.system.globs import known_files, without_left_out
from gate.system.paths import is_inside
from gate.system.watch import Watch


def authority_of(sources: Sequence[Source], watch: Watch) -> Authority:
    audiences: dict[str, DeclaredAudience] = {}
    allowances = []
    for source in sources:
        for position, (name, table) in enumerate(source.table["audiences"].items(), 1):
            place = f"{source.name}: audiences[{position}]"
            if not name or kind_of(name.lower()) in (*KINDS, PUBLIC, UNLABELLED) or any(c in name for c in "@:"):
                raise PolicyError(f"{place}: this name could be taken for a context, an address or `public`; rename it")
            before = audiences.get(name, DeclaredAudience(name))
            lists = {key: [*getattr(before, key), *table[key]] for key in ("addresses", "remotes", "handles", "reads")}
            audiences[name] = DeclaredAudience(
                name,
                description=before.description or table["description"],
                style=before.style or table["style"],
                known=[*before.known, *_known_texts(source, table["known"], f"{place}.known", watch)],
                **lists,
            )
        for number, entry in enumerate(source.table["allow"], 1):
            fields = {key: entry[key] for key in Allowance._fields[2:]}
            allowances.append(Allowance(f"{source.name}: allow[{number}]", os.path.realpath(source.folder), **fields))
    return Authority(audiences, [address for source in sources for address in source.table["me"]], allowances)


def _known_texts(source: Source, globs: Sequence[str], place: str, watch: Watch) -> Iterator[str]:
    for written in globs:
        if written.startswith("!"):
            continue
        from gate.formats import read_drafts

        paths = known_files(source.folder, written, watch.exists)
        if not paths:
            raise PolicyError(f"{place}: an entry matches no file; correct it or remove it")
        if source.layer == "found" and not all(is_inside(path, source.folder) for path in paths):
            # A brief repeats these files, so someone else's policy must not point at the user's own.
            raise PolicyError(
                f"{place}: it leads outside this policy's folder; list the folder under `trust`, or move it"
            )
        for path in without_left_out(paths, source.folder, globs):
            for draft in read_drafts(read_watched(watch, path, place), name=path):
                yield from (part.text for part in draft.parts)


def check_recipients(authority: Authority) -> None:
    for allowance in authority.allowances:
        try:
            for name in allowance.to:
                canonical_name(name, authority.audiences)
        except GateError:
            problem = "not an audience, context, address, remote or handle; correct it, or declare the audience"
            raise PolicyError(f"{allowance.place}.to: {problem}") from None
