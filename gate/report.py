"""The result of a check, and its form for shared logs."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, NoReturn

from gate.detect.kinds import kind_of_rule, shared_id
from gate.errors import Blocked, GateError
from gate.feedback import feedback_on
from gate.match import Action

REPORT_VERSION = 1
WITHHELD = "(name withheld)"


class Remedy(NamedTuple):
    """The arguments of the narrowest `gate allow` that releases a finding. They hold no secret and no fact."""

    id: str
    to: tuple[str, ...] = ()
    path: str | None = None
    commit: str | None = None
    phrase: str | None = None
    until: str | None = None
    policy: str | None = None


class Detail(NamedTuple):
    """What the renderers need beyond the public fields."""

    # The finding's first line in three pieces, cut to a readable length, with secrets masked.
    before: str = ""
    marked: str = ""
    after: str = ""
    readers: tuple[str, ...] = ()  # those who may not have it
    unclaimed: tuple[str, ...] = ()  # the recipients among them that are `public` because no audience claims them
    barred: bool = False  # personal, and bound for a shared space, so that no allowance can release it
    shared_message: str | None = None  # a built-in rule's own wording, which names no reader
    part_is_private: bool = False  # the part's name holds a term
    replacement: str | None = None
    remedy: Remedy | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One leak, or one part that was not scanned. It quotes the draft, never what is stored."""

    type: int | None
    action: Action
    rule: str = field(repr=False)
    context: str | None = field(default=None, repr=False)
    source: str | None = field(default=None, repr=False)
    part: str = field(default="body", repr=False)
    start: int | None = None
    end: int | None = None
    line: int | None = None
    column: int | None = None
    text: str | None = field(default=None, repr=False)
    message: str = field(default="", repr=False)
    say: str | None = field(default=None, repr=False)
    _detail: Detail = field(default=Detail(), repr=False, compare=False)

    def redacted(self) -> Finding:
        """Return the finding as a shared log may show it."""
        return replace(
            self,
            rule=shared_id(self.rule),
            message=kind_of_rule(self.rule).withheld_as or self._detail.shared_message or self.message,
            part=WITHHELD if self._detail.part_is_private else self.part,
            context=None,
            source=None,
            text=None,
            say=None,
            _detail=Detail(),
        )

    def to_dict(self, redact: bool = False) -> dict[str, Any]:
        shown = self.redacted() if redact else self
        return {name: getattr(shown, name) for name in self.__slots__ if not name.startswith("_")}


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    findings: tuple[Finding, ...] = ()
    id: str | None = field(default=None, repr=False)
    audiences: tuple[str, ...] = field(default=(), repr=False)
    _id_is_private: bool = field(default=False, repr=False, compare=False)
    _exceptions: tuple[str, ...] = field(default=(), repr=False, compare=False)  # the keys of the allowances used

    @property
    def verdict(self) -> Literal["pass", "flag", "block"]:
        if any(finding.action == "block" for finding in self.findings):
            return "block"
        return "flag" if self.findings else "pass"

    @property
    def ok(self) -> bool:
        """Whether the draft may be sent. A flagged one may."""
        return self.verdict != "block"

    def raise_if_blocked(self) -> None:
        if not self.ok:
            raise Blocked(self)

    def feedback(self) -> str:
        """Return what to tell the model that wrote the draft, or "" if nothing was found. It quotes the draft."""
        return feedback_on(self)

    def redacted(self) -> Report:
        """Return the report as a shared log may show it."""
        findings = tuple(finding.redacted() for finding in self.findings)
        return Report(findings=findings, id=WITHHELD if self._id_is_private else self.id)

    def to_dict(self, redact: bool = False) -> dict[str, Any]:
        shown = self.redacted() if redact else self
        return {
            "version": REPORT_VERSION,
            "id": shown.id,
            "verdict": shown.verdict,
            "audiences": list(shown.audiences),
            "findings": [finding.to_dict() for finding in shown.findings],
        }

    def __bool__(self) -> NoReturn:
        raise TypeError("a Report is neither true nor false; use report.ok, which is true unless it is blocked")


def error_object(error: GateError, name: object) -> dict[str, Any]:
    """Return what stands in a report's place, in JSON, when there is none."""
    return {"version": REPORT_VERSION, "id": name, "verdict": "error", "error": str(error), "findings": []}


def restore_report(report: Report, state: list[Any]) -> None:
    """A pickle lists the values in order, and a released one lacks `_exceptions`."""
    names = [declared.name for declared in fields(report)]
    if len(state) < len(names):
        state.insert(names.index("_exceptions"), ())
    for name, value in zip(names, state, strict=True):
        object.__setattr__(report, name, value)


# Set from outside, since before Python 3.11.4 `dataclass` replaces a class's own.
Report.__setstate__ = restore_report  # type: ignore[attr-defined]
