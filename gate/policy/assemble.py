"""Join validated files into one policy. A found file that is not trusted only adds protection."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from gate.audience.contexts import KINDS, PUBLIC, UNLABELLED, kind_of
from gate.audience.readers import canonical_name
from gate.detect.rules.packs import builtin_rules
from gate.errors import GateError, PolicyError
from gate.match import Action, Cause, rule_selected
from gate.policy.ids import fact_fingerprint, fingerprint, positional_notices
from gate.policy.meaning import meaning_settings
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
    StoreLocation,
    Term,
)
from gate.policy.parse import Source, read_watched
from gate.system.globs import known_files, without_left_out
from gate.system.locations import is_url
from gate.system.paths import is_inside, resolved
from gate.system.shipped import shipped_table
from gate.system.watch import Watch

_TERMS_SHOWN = 5
_MESSAGES = {
    ("term", 1): "confidential term that {reader} may not be told",
    ("term", 2): "internal codename that {reader} has not been given",
    ("term", 3): "drafting term that is not meant for {reader}",
    ("pattern", 1): "confidential identifier that {reader} may not be told",
    ("pattern", 2): "internal identifier that {reader} cannot follow",
    ("pattern", 3): "drafting mark that is not meant for {reader}",
}


class _Declared(NamedTuple):
    """One entry of `terms`, `patterns`, `facts` or `documents`."""

    entry: dict[str, Any]
    cause: Cause
    place: str
    folder: str

    def file_set(self) -> FileSet:
        globs = [resolved("", glob) if glob[0] == "~" else glob for glob in self.entry["paths"]]
        return FileSet(self.folder, globs, self.cause, self.place)


def assemble(
    sources: Sequence[Source], watch: Watch, extra_store: str | None = None, default_store: str | None = None
) -> Policy:
    own = [source for source in sources if source.layer != "found"]
    found = [source for source in sources if source.layer == "found"]
    combined = _authority_of(sources, watch)
    _check_recipients(combined)
    terms, patterns, facts, documents = (_declared(sources, kind) for kind in ("term", "pattern", "fact", "document"))
    chosen_ids = {each.entry["id"] for each in (*terms, *patterns, *facts, *documents)}
    return Policy(
        files=[_summary(source, chosen_ids) for source in sources],
        terms=[
            Term(entry["match"], cause, entry["case_sensitive"], entry["unless"], entry["typos"])
            for entry, cause, *_ in terms
        ],
        patterns=[Pattern(each.entry["regex"], each.cause, each.place) for each in patterns],
        facts=[StandingFact(each.entry["text"], each.cause) for each in facts if each.entry["text"]],
        fact_files=[each.file_set() for each in facts if each.entry["paths"]],
        documents=[each.file_set() for each in documents],
        examples=[
            Examples(place, cause, entry.get("match", ()), entry["must_match"], entry["must_not_match"])
            for entry, cause, place, _ in (*terms, *patterns, *facts, *documents)
            if entry["must_match"] or entry["must_not_match"]
        ],
        own=_authority_of(own, watch) if found else combined,
        combined=combined,
        only_found=bool(found) and not own,
        rule_actions=[_rule_actions(layer) for layer in (own, found) if layer],
        strict=any(source.table["strict"] for source in sources),
        ocr=any(source.table["input"]["ocr"] for source in sources),
        meaning=meaning_settings(own, found),
        stores=_stores(own, found, extra_store, default_store),
        memory=_memory_settings(own),
        folders={resolved(s.folder, path): context for s in own for path, context in s.table["folders"].items()},
        pr_files=_joined(sources, "git", "pr_files"),
        send_tools=_joined(sources, "agent", "send_tools"),
        send_programs=_joined(sources, "agent", "send_programs"),
        ignore_tools=_joined(own or found, "agent", "ignore_tools"),
    )


def _joined(sources: Sequence[Source], table: str, key: str) -> list[str]:
    return [value for source in sources for value in source.table[table][key]]


def _declared(sources: Sequence[Source], kind: str) -> list[_Declared]:
    declared: list[_Declared] = []
    for source in sources:
        for number, entry in enumerate(source.table[f"{kind}s"], 1):
            rule, origin, positional = _ids(kind, entry, len(declared) + 1)
            action: Action = "flag" if entry["context"] == UNLABELLED else entry["action"]
            message = _MESSAGES.get((kind, entry["type"]), "")
            foreign = source.layer == "found"
            cause = Cause(rule, entry["type"], action, entry["context"], message, entry.get("say"), origin, foreign)
            cause = cause._replace(positional_id=positional)
            place = f"{source.name}: {kind}s[{entry.get('number', number)}]"
            declared.append(_Declared(entry, cause, place, source.folder))
    return declared


def _ids(kind: str, entry: dict[str, Any], position: int) -> tuple[str, str | None, str | None]:
    """Return the rule id, source id and positional id. A term without an id is named after the spelling found."""
    if kind == "term":
        return f"term.{entry['id']}" if entry["id"] else "", None, None
    if kind == "pattern" and entry["id"]:
        return f"pattern.{entry['id']}", None, None
    if kind == "pattern":
        return f"pattern.{fingerprint(entry['context'], entry['regex'])}", None, f"pattern.{position}"
    if entry.get("text") and not entry["id"]:
        return kind, f"policy-{fact_fingerprint(entry['context'], entry['text'])}", f"policy-{position}"
    return kind, entry["id"], None


def _summary(source: Source, chosen_ids: set[str]) -> PolicyFile:
    table = source.table
    spelt_out = [*table["terms"], *table["patterns"], *(fact for fact in table["facts"] if fact["text"])]
    contexts = sorted({entry["context"] for entry in spelt_out})
    terms = sum(len(term["match"]) for term in table["terms"])
    patterns, facts, documents = (len(table[key]) for key in ("patterns", "facts", "documents"))
    first_terms = list(islice((spelling for term in table["terms"] for spelling in term["match"]), _TERMS_SHOWN))
    notices = [*table.get("notices", ()), *positional_notices(table, chosen_ids)]
    return PolicyFile(source.name, source.layer, contexts, terms, patterns, facts, documents, notices, first_terms)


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


def _stores(
    own: Sequence[Source], found: Sequence[Source], extra: str | None, default: str | None
) -> list[StoreLocation]:
    """`extra` is GATE_MEMORY. It stands in for the default store, and for a named one that is not there."""

    def named_in(sources: Sequence[Source], *, foreign: bool) -> list[StoreLocation]:
        paths = filter(None, map(_store_of, sources))
        return [StoreLocation(path, extra is None or is_url(path), foreign) for path in paths if path != extra]

    users = named_in(own, foreign=False)
    for source in found:
        url = source.table["memory"]["url"]
        # Its server would be sent the words of every draft, and perhaps the user's own database password.
        if url and url != extra and all(url != mine.path for mine in users):
            raise PolicyError(
                f"{source.name}: memory.url: a policy that was only found may not name a database; if it is yours,"
                " list its folder under `trust` in your private policy, or name it with --policy or GATE_POLICY"
            )
    if extra:
        users.insert(0, StoreLocation(extra, True, False))
    elif default and not any(_store_of(source) for source in own if source.layer != "team"):
        users.insert(0, StoreLocation(default, False, False))
    others = [store for store in named_in(found, foreign=True) if all(store.path != mine.path for mine in users)]
    # A found policy can add a store, but can neither hide the user's nor draw a private policy's writes to itself.
    return [*users, *others] if own or extra else [*others, *users]


def _store_of(source: Source) -> str | None:
    table = source.table["memory"]
    return resolved(source.folder, table["path"]) if table["path"] else table["url"]


def _memory_settings(sources: Sequence[Source]) -> MemorySettings:
    tables = [source.table["memory"] for source in reversed(sources)]  # the first file has the last word
    retention = {kind: days for table in tables for kind, days in table["retention_days"].items() if days}
    settings = {key: t[key] for t in tables for key in ("preferences_travel", "backup_days") if t[key] is not None}
    return MemorySettings(retention, **settings)


def _authority_of(sources: Sequence[Source], watch: Watch) -> Authority:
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


def _check_recipients(authority: Authority) -> None:
    for allowance in authority.allowances:
        try:
            for name in allowance.to:
                canonical_name(name, authority.audiences)
        except GateError:
            problem = "not an audience, context, address, remote or handle; correct it, or declare the audience"
            raise PolicyError(f"{allowance.place}.to: {problem}") from None
