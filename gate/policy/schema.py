"""Validate one policy file. Imported only when the cache misses, since pydantic is slow to import."""

import difflib
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from gate.audience.contexts import INTERNAL, UNLABELLED, valid_context
from gate.audience.recipients import address_claim, remote_form
from gate.errors import PolicyError, UsageError
from gate.system.locations import meant_as_url, valid_url
from gate.text.fold import fold
from gate.text.letters import plain_char
from gate.text.squeeze import squeeze

FORMAT_VERSION = 1
LONGEST_TERM = 500
_MOST_ERRORS = 5
T = TypeVar("T")


def _checked_by(check: Callable[[str], str]) -> AfterValidator:
    def validate(value: str) -> str:
        try:
            return check(value)
        except UsageError as error:
            raise ValueError(str(error)) from None

    return AfterValidator(validate)


def _filled(value: str) -> str:
    if not value.strip():
        raise UsageError("it is empty; fill it in or remove it")
    return value.strip()


def _spelling(value: str) -> str:
    if len(value) > LONGEST_TERM:
        raise UsageError(f"a term has at most {LONGEST_TERM} characters; list a passage under [[facts]]")
    if "\ufffc" in value or not squeeze(fold(value)):
        raise UsageError("a term needs a letter, digit or symbol, and no object-replacement character")
    return value


def _regex(value: str) -> str:
    import regex

    # The draft is normalised before it is matched, so a Persian digit or a pasted dash must be as well.
    if regex.search(r"\[[^\]]*\p{Cf}|\p{Cf}[?*+{]", value):
        raise UsageError(
            "invisible characters are removed before matching; leave them out, and write ' ?' for a half-space"
        )
    value = "".join(c if c.isascii() or plain_char(c) == c else regex.escape(plain_char(c)) for c in value)
    try:
        compiled = regex.compile(value)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        # The library's own message may quote the expression.
        position = getattr(error, "pos", None)
        where = "" if position is None else f" near character {position + 1}"
        raise UsageError(f"not a valid regex{where}; check its brackets and escapes") from None
    if compiled.fullmatch("") and compiled.match("\0"):
        raise UsageError("the regex matches empty text; make part of it required")
    if "\b" in value:
        raise UsageError("it holds a backspace; write the regex in 'single quotes' so that \\b stays a word edge")
    return value


def _readable(value: str) -> str:
    if (pattern := valid_context(value, wildcard=True)) == UNLABELLED:
        raise UsageError(f"nobody reads '{UNLABELLED}'; give those facts a context instead")
    return pattern


def _remote(value: str) -> str:
    if (form := remote_form(value)) is None:
        raise UsageError("write a remote as host/owner/name, a URL or an absolute path")
    return form


def _handle(value: str) -> str:
    if ":" not in value:
        raise UsageError("write a handle as service:name, such as slack:C012")
    return value.lower()


def _day(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat()
    try:
        return (value if isinstance(value, date) else date.fromisoformat(str(value))).isoformat()
    except ValueError:
        raise ValueError("write the date as 2027-06-30") from None


def _commit(value: str) -> str:
    if len(value) < 7 or value.lower().strip("0123456789abcdef"):
        raise UsageError("write a commit as its hash, 7 digits or more")
    return value.lower()


def _language(value: str) -> str:
    code = value.lower().replace("_", "-").partition("-")[0]
    if not (code.isascii() and code.isalpha() and len(code) in (2, 3)):
        raise UsageError("write a language as its code, such as en, tr or fa")
    return code


def _store_path(value: str) -> str:
    if meant_as_url(value):
        raise UsageError('this names a file; write a database as `url = "postgresql://..."` instead')
    return value


def _flattened(table: object, prefix: str = "") -> object:
    """TOML reads an unquoted `residue.preamble = ...` as nested tables."""
    if not isinstance(table, Mapping):
        return table
    flat: dict[str, object] = {}
    for key, value in table.items():
        nested = _flattened(value, f"{prefix}{key}.")
        flat.update(nested if isinstance(nested, dict) else {f"{prefix}{key}": value})
    return flat


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else list(value) if isinstance(value, tuple) else value


OneOrMore = Annotated[list[T], BeforeValidator(_listed)]
Text = Annotated[str, _checked_by(_filled)]
Context = Annotated[str, _checked_by(valid_context)]
Spelling = Annotated[Text, _checked_by(_spelling)]
Address = Annotated[Text, _checked_by(address_claim)]
LeakType = Annotated[int, Field(ge=1, le=3)]
Days = Annotated[int, Field(ge=1, le=36500)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, hide_input_in_errors=True)


class GuardedEntry(Strict):
    id: Text | None = None
    action: Literal["block", "flag"] = "block"
    must_match: OneOrMore[str] = []
    must_not_match: OneOrMore[str] = []


class WordingEntry(GuardedEntry):
    context: Context = INTERNAL
    type: LeakType = 2
    say: Text | None = None


class TermEntry(WordingEntry):
    match: Annotated[OneOrMore[Spelling], Field(min_length=1)]
    case_sensitive: bool = False
    typos: bool = True
    unless: OneOrMore[Spelling] = []

    @model_validator(mode="after")
    def _unless_leaves_something(self) -> Self:
        if self.unless and {fold(phrase) for phrase in self.unless} & {fold(spelling) for spelling in self.match}:
            raise ValueError("`unless` lists longer phrases, not the term itself; see also `case_sensitive`")
        return self


class PatternEntry(WordingEntry):
    regex: Annotated[str, _checked_by(_regex)]


class FactEntry(GuardedEntry):
    text: Text | None = None
    paths: OneOrMore[Text] = []
    context: Context
    type: LeakType = 1

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.text) == bool(self.paths):
            raise ValueError("give either `text` or `paths`")
        return self


class DocumentsEntry(GuardedEntry):
    paths: Annotated[OneOrMore[Text], Field(min_length=1)]
    context: Context = INTERNAL
    type: LeakType = 1


class AudienceTable(Strict):
    addresses: OneOrMore[Address] = []
    remotes: OneOrMore[Annotated[Text, _checked_by(_remote)]] = []
    handles: OneOrMore[Annotated[Text, _checked_by(_handle)]] = []
    reads: OneOrMore[Annotated[str, _checked_by(_readable)]] = []
    description: Text | None = None
    style: Text | None = None
    known: OneOrMore[Text] = []


class AllowEntry(Strict):
    id: Text | None = None
    match: Text | None = None
    phrase: Text | None = None
    rule: Text | None = None
    source: Text | None = None
    to: OneOrMore[Text] = []
    paths: OneOrMore[Text] = []
    commits: OneOrMore[Annotated[Text, _checked_by(_commit)]] = []
    reason: Text
    until: Annotated[str, BeforeValidator(_day)] | None = None

    @model_validator(mode="after")
    def _is_narrow(self) -> Self:
        if not (self.match or self.phrase or self.rule or self.source or self.paths or self.commits):
            raise ValueError("say what it allows, with `match`, `phrase`, `rule`, `source`, `paths` or `commits`")
        if empty := [
            key for key in ("to", "paths", "commits") if key in self.model_fields_set and not getattr(self, key)
        ]:
            raise ValueError(f"`{empty[0]}` is empty; fill it in, or remove it to allow this everywhere")
        return self


class RetentionTable(Strict):
    personal: Days | None = None
    project: Days | None = None
    shared: Days | None = None
    case: Days | None = None
    unlabelled: Days | None = None


class MemoryTable(Strict):
    path: Annotated[Text, _checked_by(_store_path)] | None = None
    url: Annotated[Text, _checked_by(valid_url)] | None = None
    preferences_travel: bool | None = None
    backup_days: Days | None = None
    retention_days: RetentionTable = RetentionTable()

    @model_validator(mode="after")
    def _has_one_store(self) -> Self:
        if self.path and self.url:
            raise ValueError("give either `path` or `url`")
        return self


class GitTable(Strict):
    pr_files: OneOrMore[Text] = []


class AgentTable(Strict):
    send_tools: OneOrMore[Text] = []
    ignore_tools: OneOrMore[Text] = []
    send_programs: OneOrMore[Text] = []


class InputTable(Strict):
    ocr: bool = False


class MeaningTable(Strict):
    enabled: bool | None = None
    languages: OneOrMore[Annotated[Text, _checked_by(_language)]] = []
    embedder: Text | None = None
    model: Text | None = None
    hooks: bool = False
    seconds: Annotated[int, Field(ge=1, le=3600)] | None = None


class PolicyTable(Strict):
    version: int = FORMAT_VERSION
    include: OneOrMore[Text] = []
    trust: OneOrMore[Text] = []
    me: OneOrMore[Address] = []
    strict: bool = False
    required: bool = False
    audiences: dict[str, AudienceTable] = {}
    terms: list[TermEntry] = []
    patterns: list[PatternEntry] = []
    facts: list[FactEntry] = []
    documents: list[DocumentsEntry] = []
    allow: list[AllowEntry] = []
    rules: Annotated[dict[str, Literal["block", "flag", "off"]], BeforeValidator(_flattened)] = {}
    memory: MemoryTable = MemoryTable()
    folders: dict[str, Context] = {}
    input: InputTable = InputTable()
    meaning: MeaningTable = MeaningTable()
    git: GitTable = GitTable()
    agent: AgentTable = AgentTable()


def validate(raw: Mapping[str, Any], name: str, place_of: Callable[[int], str] | None = None) -> dict[str, Any]:
    """Return the table as plain data. `place_of` names a term by its row, for lists that are not TOML."""
    if raw.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise PolicyError(
            f"{name}: version: this release reads version = {FORMAT_VERSION}; write that, or upgrade gate"
        )
    try:
        return PolicyTable.model_validate(dict(raw)).model_dump(warnings=False)  # a warning would quote the policy
    except ValidationError as error:
        problems = [_explain(problem, raw, name, place_of) for problem in error.errors(include_input=False)]
    more = [f"and {len(problems) - _MOST_ERRORS} more"] if len(problems) > _MOST_ERRORS else []
    raise PolicyError("\n".join(problems[:_MOST_ERRORS] + more))


_REPAIRS = {
    "missing": "this key is required; add it",
    "too_short": "it is empty; list at least one",
    "string_type": "write it as text in quotes",
    "bool_type": "write true or false, without quotes",
    "int_type": "write a whole number, without quotes in TOML",
    "list_type": "write a list: key = [...], or [[key]] above each entry",
    "dict_type": "write a table, as in [key.name]",
    "model_type": "write a table, with key = value lines",
}


def _explain(
    problem: Mapping[str, Any], raw: Mapping[str, Any], name: str, place_of: Callable[[int], str] | None
) -> str:
    location = list(problem["loc"])
    repair = _REPAIRS.get(problem["type"]) or problem["msg"].removeprefix("Value error, ").replace("Input", "it")
    if problem["type"] == "extra_forbidden":
        keys = _keys_at(location[:-1])
        close = difflib.get_close_matches(str(location[-1]), keys, 1)
        repair = f"unknown key; did you mean `{close[0]}`?" if close else f"unknown key; use one of {', '.join(keys)}"
        if not close and not (str(location[-1]).isidentifier() and str(location[-1]).islower()):
            location[-1] = "(a key)"  # it may be a codename that was written as a key
    if len(location) > 1 and location[0] in ("audiences", "folders") and location[1] in raw[location[0]]:
        location[1] = list(raw[location[0]]).index(location[1])  # its name may be a client's, and this may reach a log
    if place_of and len(location) > 1:
        return f"{name}: {', '.join([place_of(location[1]), *location[2:3]])}: {repair}"
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in location)
    return f"{name}: {key.lstrip('.')}: {repair}"


def _keys_at(location: list[str | int]) -> list[str]:
    table: Any = PolicyTable
    for step in location:
        is_table = isinstance(table, type) and issubclass(table, Strict)
        table = table.model_fields[step].annotation if is_table else get_args(table)[-1]
    return list(table.model_fields)
