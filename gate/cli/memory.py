"""`gate memory`."""

import os
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from gate.cli import BLOCKED, PASSED, console
from gate.cli import memory_output as output
from gate.cli.memory_access import as_owner, confirmed, handle_for, memory_of, on_terminal, reach_of, staying_inside
from gate.cli.options import PolicyPath, User
from gate.errors import StoreError, UsageError
from gate.memory.erase import Erasure
from gate.memory.recall import DEFAULT_LIMIT
from gate.memory.records import check_route, future_day, valid_place
from gate.memory.transfer.columns import record_fields
from gate.memory.values import DamagedStore
from gate.render.terminal import counted, printable
from gate.system.clock import today
from gate.system.files import cause_of
from gate.system.locations import valid_file
from gate.system.userdirs import write_private

memory = Typer(help="Keep facts with the context they were learned in.", rich_markup_mode=None, no_args_is_help=True)

Form = Annotated[Literal["text", "json"], Option("--format", help="json is for programs.")]
Yes = Annotated[bool, Option("--yes", help="Go ahead without asking.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only say what would change.")]
Ids = Annotated[list[str] | None, Argument(metavar="ID", help="As `history` shows it.")]
MaybeId = Annotated[str | None, Argument(metavar="ID", help="As `history` shows it.")]
Within = Annotated[str | None, Option("--context", metavar="CONTEXT", help="This context and those below it.")]
FromSource = Annotated[str | None, Option("--source", metavar="SOURCE", help="The records from this source.")]
Reason = Annotated[str, Option("--reason", metavar="TEXT", help="Why, for whoever reads the audit.")]
Until = Annotated[str, Option("--until", metavar="DATE", help="Its last day, as 2027-06-30.")]
Reader = Annotated[
    list[str] | None, Option("--reader", metavar="AUDIENCE", help="Reach only what this audience reads. Repeatable.")
]
Case = Annotated[str, Argument(metavar="case/NAME")]


@memory.command()
def add(
    text: Annotated[str, Argument(metavar="TEXT", help="The fact, or - to read it from standard input.")],
    context: Annotated[str | None, Option(metavar="C", help="Who may read it. Default: this folder's.")] = None,
    source: Annotated[str | None, Option(metavar="S", help="The document, tool, person or app it came from.")] = None,
    corrects: Annotated[str | None, Option(metavar="ID", help="The record that this replaces.")] = None,
    client_has: Annotated[bool, Option("--client-has", help="In a case's folder: the client knows this.")] = False,
    sensitive: Annotated[bool, Option("--sensitive", help="It moves only by a grant of its own.")] = False,
    preference: Annotated[Literal["tone", "language", "format"] | None, Option(help="A harmless preference.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="An end date before the retention's.")] = None,
    step: Annotated[str | None, Option(metavar="NAME", help="The step that writes it.")] = None,
    owner: Annotated[str | None, Option(metavar="NAME", help="Default: your user name.")] = None,
    reader: Reader = None,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Remember a fact, or correct one."""
    store = memory_of(policy, user)
    if text == "-":
        from gate.formats.decode import decode_text

        text = decode_text(console.read_standard_input(), "standard input").text
    with staying_inside():
        if corrects is None:
            handle = handle_for(store, context, "--context", owner=owner, reader=reader)
            write = partial(handle.add, context=context, client_has=client_has)
        elif client_has:
            raise UsageError("a correction stays in the context of what it corrects; leave --client-has out")
        else:
            home = reach_of(store, reader, context).history(corrects, context=context)[-1].context
            write = partial(store.open(home, step="cli", owner=owner).correct, corrects)
        record = write(text, source=source, step=step, until=until, sensitive=sensitive, preference=preference)
    if form == "text":
        console.notify(f"remembered in {record.context} until {record.until}")
    return output.result(form, record_fields(record), [record.id])


@memory.command()
def recall(
    query: Annotated[str | None, Argument(metavar="QUERY", help="Default: the newest records.")] = None,
    context: Annotated[str | None, Option("--in", metavar="C", help="Where you work. Default: this folder's.")] = None,
    limit: Annotated[int, Option(metavar="N", min=0, help="The most records; 0 is all.")] = DEFAULT_LIMIT,
    elsewhere: Annotated[bool, Option("--elsewhere", help="Tell the owner of relevant facts elsewhere.")] = False,
    reader: Reader = None,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Print what one context may know."""
    if elsewhere and reader:
        raise UsageError("hints are for the owner, not for a reader; leave out --elsewhere or --reader")
    store = as_owner(policy, user) if elsewhere else memory_of(policy, user)
    handle = handle_for(store, context, "--in", reader=reader)
    with staying_inside():
        found = handle.recall(query, context=context, limit=limit or None)
    # An agent's tools hand it standard error too, so hints come unasked only on a terminal.
    is_owner = elsewhere or (on_terminal() and not reader)
    hints = store.elsewhere(query, context=handle.context) if query and is_owner else []
    fields = {"records": list(map(record_fields, found)), "used": found.used, "closed": found.closed}
    if elsewhere:
        fields["elsewhere"] = list(map(asdict, hints))
    output.result(form, fields, found.text.splitlines())
    if form == "text":
        more = "; --limit 0 gives all" if limit and len(found) == limit else ""
        console.notify("the case is closed" if found.closed else f"recalled {output.by_context(found.used)}{more}")
        if hints:
            console.notify(output.hint_lines(hints, handle.context, user))
    return PASSED


@memory.command()
def history(
    id: MaybeId = None,
    context: Within = None,
    step: Annotated[str | None, Option(metavar="NAME", help="What was known when this step last wrote.")] = None,
    reader: Reader = None,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """List records with their ids, sources and corrections."""
    store = memory_of(policy, user)
    with staying_inside():
        records = reach_of(store, reader, context).history(id, context=context, step=step)
    if not records and form == "text":
        console.notify("no records")
    return output.result(form, {"records": list(map(record_fields, records))}, output.history_lines(records, today()))


@memory.command()
def carry(
    id: MaybeId = None,
    *,
    context: Annotated[str | None, Option(metavar="C", help="A whole context, in place of one fact.")] = None,
    to: Annotated[str, Option(metavar="C", help="The context that may have it.")],
    reason: Reason,
    until: Until,
    yes: Yes = False,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Ask whether another context may have a fact, and record the answer."""
    store, to, until = as_owner(policy, user), valid_place(to), future_day(until, today())
    if id is not None and context is None:
        record = store.history(id)[-1]
        id, home = record.id, record.context
        mark = "sensitive, " if record.sensitive else ""
        what = f'"{record.text}" ({mark}from {record.source}, in {home})'
    elif id is None and context is not None:
        home = valid_place(context)
        what = f"everything in {home} that is not sensitive"
    else:
        raise UsageError("carry either one fact, by its id, or one whole context, with --context")
    check_route(home, to)
    granted = confirmed(printable(f"Carry {what} to {to} until {until}?"), yes)
    answer = store.carry(id, context=context, to=to, reason=reason, until=until, granted=granted)
    output.result(form, asdict(answer), [output.grant_line(answer, today())])
    return PASSED if granted else BLOCKED


@memory.command()
def revoke(
    grant: Annotated[str, Argument(metavar="GRANT")], form: Form = "text", policy: PolicyPath = None, user: User = None
) -> int:
    """End a grant now. `audit` lists them."""
    revoked = as_owner(policy, user).revoke(grant)
    return output.result(form, asdict(revoked), [output.grant_line(revoked, today())])


@memory.command()
def label(
    ids: Ids = None,
    *,
    source: FromSource = None,
    context: Annotated[str, Option(metavar="C", help="The context that they belong to.")],
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Give unlabelled records a context."""
    records = as_owner(policy, user).label(ids or None, source=source, context=context)
    line = f"labelled {counted(len(records), 'record')} as {records[0].context}"
    return output.result(form, {"records": list(map(record_fields, records))}, [line])


@memory.command()
def keep(
    id: Annotated[str, Argument(metavar="ID")],
    name: Annotated[str, Option(metavar="TEXT", help="What to call it.")],
    reason: Reason,
    owner: Annotated[str, Option(metavar="NAME", help="Who answers for it.")],
    until: Until,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Keep one fact beyond its context's retention."""
    record = as_owner(policy, user).keep(id, name=name, reason=reason, owner=owner, until=until)
    return output.result(form, record_fields(record), [f"{record.id} is kept until {record.until}"])


@memory.command()
def close(case: Case, form: Form = "text", policy: PolicyPath = None, user: User = None) -> int:
    """Close a case: no writes, no recall, and its retention starts."""
    until = as_owner(policy, user).close_case(case)
    line = f"{valid_place(case)} is closed; it stays guarded, and `gate memory purge` erases it after {until}"
    return output.result(form, {"context": valid_place(case), "closed": True, "until": until}, [line])


@memory.command()
def reopen(case: Case, form: Form = "text", policy: PolicyPath = None, user: User = None) -> int:
    """Open a closed case again."""
    as_owner(policy, user).reopen_case(case)
    return output.result(form, {"context": valid_place(case), "closed": False}, [f"{valid_place(case)} is open"])


def _erase(erase: Callable[..., Erasure], yes: bool, dry_run: bool, form: str) -> int:
    erasure = erase(dry_run=True)
    if erasure.records or erasure.grants or erasure.expired_backups:
        # A log of an unattended run must not become the copy that outlives the fact.
        console.notify(output.erasure_preview(erasure, with_text=on_terminal() and not yes))
        if erasure.records:
            console.notify("warning: a forgotten fact is no longer guarded, so a draft that repeats it will pass")
        if not dry_run and not confirmed("Erase for good?", yes):
            console.notify("nothing was erased")
            return BLOCKED
    if not dry_run:
        erasure = erase(dry_run=False)
    fields = {"records": [record.id for record in erasure.records], "grants": erasure.grants, "dry_run": dry_run}
    for place in erasure.lingers:
        console.notify(f"note: {place}")
    if erasure.lingers:
        fields["lingers"] = erasure.lingers
    return output.result(form, fields, [f"{'would erase' if dry_run else 'erased'} {output.erasure_summary(erasure)}"])


@memory.command()
def forget(
    ids: Ids = None,
    context: Within = None,
    source: FromSource = None,
    reader: Reader = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Erase records for good, with their corrections.

    --user alone erases all that is that user's. It never erases a common record.
    """
    if user is not None:
        if reader:
            raise UsageError("--user erases a user's records in every context; leave out --user or --reader")
        erase = partial(as_owner(policy, None).forget, ids or None, context=context, source=source, user=user)
        return _erase(erase, yes, dry_run, form)
    reach = reach_of(memory_of(policy, None), reader, context)
    with staying_inside():
        return _erase(partial(reach.forget, ids or None, context=context, source=source), yes, dry_run, form)


@memory.command()
def purge(
    yes: Yes = False, dry_run: DryRun = False, form: Form = "text", policy: PolicyPath = None, user: User = None
) -> int:
    """Erase whatever is past its end date."""
    return _erase(as_owner(policy, user).purge, yes, dry_run, form)


@memory.command()
def audit(form: Form = "text", policy: PolicyPath = None, user: User = None) -> int:
    """Report the memory's health, and list the grants."""
    store = as_owner(policy, user)
    health, grants = store.audit(), store.grants()
    fields = asdict(health) | {"grants": list(map(asdict, grants))}
    return output.result(form, fields, output.audit_lines(health, grants, today()))


@memory.command()
def reindex(
    fresh: Annotated[bool, Option("--fresh", help="First drop the vectors of every embedder.")] = False,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Make the sentence vectors that the meaning stage lacks."""
    made = as_owner(policy, user).reindex(fresh=fresh)
    return output.result(form, {"made": made}, [f"made {counted(made, 'vector')}"])


@memory.command("import")
def import_(
    file: Annotated[str, Argument(metavar="FILE", help="A file, or a folder of Markdown files.")],
    mapped: Annotated[list[str] | None, Option("--map", metavar="SCOPE=C", help="Repeatable.")] = None,
    context: Annotated[str | None, Option(metavar="C", help="For the other rows. Default: unlabelled.")] = None,
    source: Annotated[str | None, Option(metavar="S", help="For rows that name none. Default: FILE.")] = None,
    dry_run: DryRun = False,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Import CSV, JSON Lines, mem0, MCP or Markdown memory."""
    pairs = [entry.rpartition("=") for entry in mapped or ()]
    mapping = {scope: target for scope, _, target in pairs if scope}
    if len(mapping) < len(pairs):
        raise UsageError("give --map as SCOPE=CONTEXT, once for each scope, as in --map user_id:sam=personal")
    imported = as_owner(policy, user).import_file(
        file, mapping=mapping, context=context, source=source, dry_run=dry_run
    )
    for notice in imported.notices:
        console.notify(notice)
    return output.result(form, asdict(imported) | {"dry_run": dry_run}, output.import_lines(imported, dry_run=dry_run))


@memory.command()
def export(
    file: Annotated[str | None, Argument(metavar="FILE", help="A new file. Default: standard output.")] = None,
    context: Within = None,
    form: Annotated[Literal["json", "jsonl", "csv"] | None, Option("--format", help="Default: by FILE's name.")] = None,
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Write the memory as JSON Lines or CSV. With --user, only what is that user's."""
    is_csv = form == "csv" or (form is None and (file or "").lower().endswith(".csv"))
    content = as_owner(policy, user).export(context=context, format="csv" if is_csv else "jsonl").encode()
    if file is None:
        console.write(content)
    elif os.path.lexists(valid_file(file)):
        raise UsageError(f"{file}: this exists already; name a new file")
    else:
        try:
            write_private(file, content)
        except OSError as error:
            raise StoreError(f"{file}: {cause_of(error)}; check the path and its permissions") from None
        console.notify(f"wrote {file}; `forget` does not reach an export, so delete it once it has served")
    return PASSED


@memory.command()
def backup(
    file: Annotated[str | None, Argument(metavar="FILE", help="Default: beside the store.")] = None,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Write a backup that `forget` reaches too."""
    path = as_owner(policy, user).backup(file)
    return output.result(form, {"path": path}, [path])


@memory.command()
def restore(
    file: Annotated[str, Argument(metavar="BACKUP")],
    yes: Yes = False,
    form: Form = "text",
    policy: PolicyPath = None,
    user: User = None,
) -> int:
    """Bring back what a backup holds, except what has been forgotten."""
    store = as_owner(policy, user)
    try:
        restored = store.restore(file)
    except DamagedStore:
        console.notify(f"{store.path} is damaged; replacing it loses whatever was added after the backup")
        if not confirmed("Replace it?", yes):
            return BLOCKED
        restored = store.restore(file, replace_damaged=True)
    return output.result(form, asdict(restored), output.import_lines(restored))
