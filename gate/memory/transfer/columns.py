"""The memory's own file format: one flat row for each record, grant and closed case, as CSV or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from sys import intern
from typing import Any

from gate.errors import UsageError
from gate.memory import records
from gate.memory.records import Carry, Record, check_route, now, valid_day, valid_place, valid_text
from gate.memory.users import valid_user
from gate.memory.values import Batch, Closure
from gate.system.csv_tables import BOOLEANS

Row = Mapping[str, Any]

_KEEP = ("keep_name", "keep_reason", "keep_owner", "keep_until")
_RECORD = ("id", "text", "context", "source", "time", "step", "owner", "until", "corrects", "sensitive", "preference")
COLUMNS = (*_RECORD, *_KEEP, "entry", "to", "fact", "reason", "state", "closed", "user")
_ID = r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}"
# The apostrophe that keeps a cell from being a formula is itself escaped, so that reading can take exactly one off.
_ACTIVE = "=+-@\t\r'＝＋－＠"


def record_fields(record: Record) -> dict[str, Any]:
    kept = asdict(record.keep).values() if record.keep else (None,) * len(_KEEP)
    fields = {name: getattr(record, name) for name in _RECORD} | dict(zip(_KEEP, kept, strict=True))
    return _without_no_user(fields | {"user": record.user})


def _without_no_user(fields: dict[str, Any]) -> dict[str, Any]:
    """A memory without users is written as release 0.1 wrote it."""
    return {name: value for name, value in fields.items() if name != "user" or value is not None}


def _rows(batch: Batch) -> Iterator[Row]:
    for _, record in batch.records:
        yield record_fields(record)
    for _, grant in batch.grants:
        yield {"entry": "grant", **_without_no_user(asdict(grant))}
    for closure in batch.closures:
        yield {"entry": "closure", **closure._asdict()}


def as_json_lines(batch: Batch) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in _rows(batch))


def as_csv(batch: Batch) -> str:
    written = io.StringIO()
    written.write("\ufeff")  # without it, Excel reads UTF-8 as the local code page
    has_users = any(entry.user for _, entry in batch.records) or any(entry.user for _, entry in batch.grants)
    # Every cell is quoted, so a spreadsheet that splits at semicolons cannot start a formula in the middle of one.
    writer = csv.DictWriter(written, COLUMNS if has_users else COLUMNS[:-1], quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in _rows(batch))
    return written.getvalue()


def _cell(value: object) -> str:
    text = json.dumps(value) if isinstance(value, bool) else str(value or "")
    return "'" + text if text.startswith(tuple(_ACTIVE)) else text


def unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(tuple(_ACTIVE)) else cell


def user_in(row: Row, scope: str | None) -> str | None:
    """Return who wrote a row that may have empty values. A spreadsheet's or a program's number is an id too."""
    if (given := row.get("user")) in (None, ""):
        return scope
    user = valid_user(str(given) if type(given) is int else given)
    if scope not in (None, user):
        raise UsageError("this row is another user's; remove it, or import the file without a user's scope")
    return user


def record_of(row: Row, context: str, owner: str, user: str | None) -> Record:
    """`row` has no empty values. An id that is not a short, plain token is dropped, and the record gets a new one."""

    def text_or(name: str, default: str) -> str:
        value = row.get(name)
        return default if value is None else valid_text(str(value) if type(value) is int else value, f"`{name}`")

    if (sensitive := BOOLEANS.get(str(row.get("sensitive", False)).strip().lower())) is None:
        raise UsageError("`sensitive` is neither true nor false; write one of them")
    if (corrects := text_or("corrects", "")) and not re.fullmatch(_ID, corrects):
        raise UsageError("`corrects` is not an id; give the id of an earlier record")
    given = str(row.get("id", "")).strip()
    return Record(
        id=given if re.fullmatch(_ID, given) else "",
        text=records.valid_fact(row.get("text")),
        context=intern(context),  # many rows share these
        source=text_or("source", ""),
        time=intern(_moment(row.get("time"))),
        step=text_or("step", "import"),
        owner=text_or("owner", owner),
        until=valid_day(row["until"], "`until`") if "until" in row else "",
        corrects=corrects or None,
        sensitive=sensitive,
        preference=records.valid_preference(text_or("preference", "").lower() or None),
        keep=records.valid_keep(*map(row.get, _KEEP)) if any(name in row for name in _KEEP) else None,
        user=user,
    )


def grant_of(row: Row, user: str | None) -> Carry:
    to, context = valid_place(row.get("to")), valid_place(row.get("context"))
    check_route(context, to)
    if row.get("state") not in ("granted", "declined", "revoked") or not re.fullmatch(_ID, str(row.get("id", ""))):
        raise UsageError("a grant needs an id, and a state of granted, declined or revoked; export it again")
    fact = str(row["fact"]) if "fact" in row else None
    reason, until = valid_text(row.get("reason"), "a grant's reason"), valid_day(row.get("until"), "`until`")
    return Carry(str(row["id"]), to, context, fact, reason, _moment(row.get("time")), until, row["state"], user)


def closure_of(row: Row) -> Closure:
    case = records.valid_case(row.get("context"))
    return Closure(case, valid_day(row.get("closed"), "`closed`"), valid_day(row.get("until"), "`until`"))


def _moment(value: object) -> str:
    """A time with no zone is taken as UTC."""
    if value is None:
        return now()
    try:
        if isinstance(value, int | float):
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            day, clock = re.findall(r"(?s)(.*?)(?:[T ](\d\d:.*))?\Z", str(value).strip()[:60])[0]
            moment = datetime.fromisoformat(f"{valid_day(day, 'the time')}T{clock or '00:00'}")
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError, OSError):
        raise UsageError("the time cannot be read; write it like 2027-06-30T14:05:00Z") from None
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"
