"""Join validated files into one policy. A found file that is not trusted only adds protection."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gate.audience.contexts import KINDS, PUBLIC, UNLABELLED, kind_of
from gate.audience.readers import canonical_name
from gate.detect.rules.packs import builtin_rules
from gate.errors import GateError, PolicyError
from gate.match import Action, Cause, rule_selected
from gate.policy.model import (
    Allowance,
    Authority,
    DeclaredAudience,
    Examples,
    FileSet,
    MemorySettings,
    Pattern,
    Policy,
    PolicyFile,
    StandingFact,
    Store,
    Term,
)
from gate.policy.parse import read_watched
from gate.system.paths import is_inside, resolved
from gate.system.userdirs import default_store_path
from gate.system.watch import Watch
from gate.system.wordlists import shipped_table

_MESSAGES = {
    ("term", 1): "confidential term that {reader} may not be told",
    ("term", 2): "internal codename that {reader} has not been given",
    ("term", 3): "drafting term that is not meant for {reader}",
    ("pattern", 1): "confidential identifier that {reader} may not be told",
    ("pattern", 2): "internal identifier that {reader} cannot follow",
    ("pattern", 3): "drafting mark that is not meant for {reader}",
}


class Source(NamedTuple):
    name: str
    folder: str
    layer: str
    table: dict[str, Any]


def assemble(sources: Sequence[Source], watch: Watch, *, named: bool = True) -> Policy:
    own = [source for source in sources if source.layer != "found"]
    found = [source for source in sources if source.layer == "found"]
    governing = own or found
    combined = _authority(sources, watch)
    for allowance in combined.allowances:
        _check_readers(allowance, combined)
    entries = {key: list(_entries(sources, key)) for key in ("terms", "patterns", "facts", "documents")}
    return Policy(
        files=[_summary(source) for source in sources],
        terms=[Term(e["match"], cause, e["case_sensitive"], e["unless"]) for e, cause, _, _ in entries["terms"]],
        patterns=[Pattern(entry["regex"], cause, place) for entry, cause, place, _ in entries["patterns"]],
        facts=[StandingFact(entry["text"], cause) for entry, cause, _, _ in entries["facts"] if entry["text"]],
        fact_files=[_file_set(*row) for row in entries["facts"] if row[0]["paths"]],
        documents=[_file_set(*row) for row in entries["documents"]],
        examples=[
            Examples(place, cause, entry.get("match", ()), entry["must_match"], entry["must_not_match"])
            for rows in entries.values()
            for entry, cause, place, _ in rows
            if entry["must_match"] or entry["must_not_match"]
        ],
        own=_authority(own, watch) if found else combined,
        combined=combined,
        only_found=bool(found) and not own,
        rule_actions=[_rule_actions(layer) for layer in (own, found) if layer],
        strict=any(source.table["strict"] for source in sources),
        stores=_stores(own, found, named=named),
        memory=_memory_settings(own),
        folders={resolved(s.folder, path): context for s in own for path, context in s.table["folders"].items()},
        pr_files=[glob for source in sources for glob in source.table["git"]["pr_files"]],
        send_tools=[glob for source in sources for glob in source.table["agent"]["send_tools"]],
        ignore_tools=[glob for source in governing for glob in source.table["agent"]["ignore_tools"]],
    )


def _entries(sources: Sequence[Source], key: str) -> Iterator[tuple[dict[str, Any], Cause, str, str]]:
    detector, count = key.removesuffix("s"), 0
    for source in sources:
        for number, entry in enumerate(source.table[key], 1):
            count += 1
            rule, origin = detector, entry["id"]
            if detector == "term":
                rule, origin = f"term.{entry['id']}" if entry["id"] else "", None
            elif detector == "pattern":
                rule, origin = f"pattern.{entry['id'] or count}", None
            elif entry.get("text"):
                origin = entry["id"] or f"policy-{count}"
            action: Action = "flag" if entry["context"] == UNLABELLED else entry["action"]
            message = _MESSAGES.get((detector, entry["type"]), "")
            foreign = source.layer == "found"
            cause = Cause(rule, entry["type"], action, entry["context"], message, entry.get("say"), origin, foreign)
            yield entry, cause, f"{source.name}: {key}[{entry.get('number', number)}]", source.folder


def _file_set(entry: dict[str, Any], cause: Cause, place: str, folder: str) -> FileSet:
    return FileSet(folder, [resolved("", glob) if glob[0] == "~" else glob for glob in entry["paths"]], cause, place)


def _summary(source: Source) -> PolicyFile:
    table = source.table
    spelt_out = [*table["terms"], *table["patterns"], *(fact for fact in table["facts"] if fact["text"])]
    contexts = sorted({entry["context"] for entry in spelt_out})
    terms = sum(len(term["match"]) for term in table["terms"])
    counts = (len(table[key]) for key in ("patterns", "facts", "documents"))
    return PolicyFile(source.name, source.layer, contexts, terms, *counts)


def _authority(sources: Sequence[Source], watch: Watch) -> Authority:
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
            allowances.append(Allowance(f"{source.name}: allow[{number}]", source.folder, **fields))
    return Authority(audiences, [address for source in sources for address in source.table["me"]], allowances)


def _known_texts(source: Source, globs: Sequence[str], place: str, watch: Watch) -> Iterator[str]:
    for written in globs:
        from glob import escape, glob

        from gate.formats import read_drafts

        paths = sorted(filter(os.path.isfile, glob(resolved(escape(source.folder), written), recursive=True)))
        if not paths:
            raise PolicyError(f"{place}: an entry matches no file; correct it or remove it")
        if source.layer == "found" and not all(is_inside(path, source.folder) for path in paths):
            # A brief repeats these files, so someone else's policy must not point at the user's own.
            raise PolicyError(
                f"{place}: it leads outside this policy's folder; list the folder under `trust`, or move it"
            )
        for path in paths:
            watch.exists(os.path.dirname(path))  # so that a new file beside it is noticed
            for draft in read_drafts(read_watched(watch, path, place), name=path):
                yield from (part.text for part in draft.parts)


def _check_readers(allowance: Allowance, authority: Authority) -> None:
    try:
        for name in allowance.to:
            canonical_name(name, authority.audiences)
    except GateError:
        problem = "not an audience, context, address, remote or handle; correct it, or declare the audience"
        raise PolicyError(f"{allowance.place}.to: {problem}") from None


def _rule_actions(sources: Sequence[Source]) -> dict[str, str]:
    actions: dict[str, str] = {}
    for source in sources:
        for selector, action in source.table["rules"].items():
            if not any(rule_selected(rule, selector) for rule in _adjustable_rules()):
                raise PolicyError(f"{source.name}: rules.{selector}: no built-in rule has this id; see `gate rules`")
            actions.setdefault(selector, action)
    return actions


def _adjustable_rules() -> Iterator[str]:
    yield from (rule.cause.rule for rule in builtin_rules())
    yield from (rule for rule in shipped_table("detectors.toml") if rule.startswith(("input.", "echo.")))


def _stores(own: Sequence[Source], found: Sequence[Source], *, named: bool) -> list[Store]:
    def named_in(sources: Sequence[Source], *, foreign: bool) -> list[Store]:
        paths = [resolved(s.folder, path) for s in sources if (path := s.table["memory"]["path"])]
        return [Store(path, True, foreign) for path in paths]

    if path := os.environ.get("GATE_MEMORY"):
        return [Store(resolved("", path), True, False)]
    users = named_in(own, foreign=False) or ([] if named else [Store(default_store_path(), False, False)])
    others = named_in(found, foreign=True)
    # A found policy can add a store, but can neither hide the user's nor draw a private policy's writes to itself.
    stores = [*users, *others] if own else [*others, *users]
    return [store for store in stores if not store.foreign or all(store.path != mine.path for mine in users)]


def _memory_settings(sources: Sequence[Source]) -> MemorySettings:
    tables = [source.table["memory"] for source in reversed(sources)]  # the first file has the last word
    retention = {kind: days for table in tables for kind, days in table["retention_days"].items() if days}
    settings = {key: t[key] for t in tables for key in ("preferences_travel", "backup_days") if t[key] is not None}
    return MemorySettings(retention, **settings)
