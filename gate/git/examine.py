"""Check one message or stored file for the readers of a remote."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gate.checker import Checker, Scan
from gate.detect.kinds import kind_of_rule
from gate.draft import Draft
from gate.errors import InputError
from gate.formats.channels import channel_of
from gate.formats.drafts import with_texts
from gate.git.changes import StoredFile
from gate.git.content import Addition, opens, read_addition
from gate.git.descriptions import bare_lines, is_description, is_template, template_lines, without_placeholders
from gate.git.history import SHORT
from gate.git.own_files import OwnFiles
from gate.git.people import ROLES
from gate.git.published import Published
from gate.git.tree import ReadersTree, Sent
from gate.match import Cause
from gate.request import Request

if TYPE_CHECKING:
    from gate.report import Finding, Report

Item = Draft | StoredFile

_TOO_LARGE = Cause("input.too-large", 0, "block", None, "past the gate's limits of size or nesting, so not scanned")
_DAMAGED = Cause("input.malformed", 0, "block", None, "damaged, so it could not be opened or scanned; save it again")
# Every repository has pictures, compiled files and test mail. Only in a document are they worth a word.
_ORDINARY = ("input.image", "input.binary", "input.encoded")
_LONGEST_REREAD = 1 << 20


class Examiner:
    def __init__(
        self,
        checker: Checker,
        top: str,
        recipients: Sequence[str] | Callable[[], Sequence[str]],
        request: Request | None = None,
        *,
        tips: Sequence[str] = (),
        published: Published | None = None,
    ) -> None:
        """`tips` are the last commits of what is sent. The first is a pull request's head.

        With `published`, what the remotes have already is no finding. `recipients` may be a function, so that git is
        asked about them only once something has matched.
        """
        self._tips, self._published = tips, published
        self._checker, self._top, self._given, self._request = checker, top, recipients, request or Request()
        self._own_files = OwnFiles(checker.policy, top)

    @cached_property
    def _recipients(self) -> Sequence[str]:
        return self._given() if callable(self._given) else self._given

    def __call__(self, item: Item) -> Report:
        return self._counted(self.inspect(item))

    def inspect(self, item: Item) -> Report:
        """As `Checker.inspect`: for what is not being sent."""
        return self._narrowed(item, *self._scan_item(item))

    def check_unless_clean(self, item: Item) -> Report | None:
        """For a hook, which says nothing about an item in which nothing matched."""
        scan, addition = self._scan_item(item)
        return None if scan.is_clean else self._counted(self._narrowed(item, scan, addition))

    def check_description(self, draft: Draft, text: str) -> Report:
        return self._counted(self._report_description(self._scan(draft._replace(channel="pr")), text))

    def _counted(self, report: Report) -> Report:
        return self._checker.count(report, Draft([], recipients=self._recipients), self._request)

    def _scan_item(self, item: Item) -> tuple[Scan, Addition]:
        if isinstance(item, Draft):
            return self._scan(item), Addition()
        if is_description(item.path, self._checker.policy.pr_files):
            draft, addition = self._read(item._replace(earlier=()))
            return self._scan(draft._replace(channel="pr")), addition
        draft, addition = self._read(item)
        return self._scan(draft), addition

    def _narrowed(self, item: Item, scan: Scan, addition: Addition) -> Report:
        if isinstance(item, Draft):
            return self._report_message(item, scan)
        if is_description(item.path, self._checker.policy.pr_files):
            return self._report_description(scan, addition.text)
        return self._report_file(item, scan, addition)

    def _scan(self, draft: Draft) -> Scan:
        return self._checker.scan(self._addressed(draft, ()), self._request)

    def _report(self, scan: Scan) -> Report:
        return self._checker.report(scan._replace(draft=self._addressed(scan.draft, self._recipients)))

    def _addressed(self, draft: Draft, recipients: Sequence[str]) -> Draft:
        tree = None
        if draft.channel == "commit":
            sent = Sent(draft.commit or "HEAD", "commit" if draft.commit else "staged", self._tips)
            tree = ReadersTree(self._top, recipients, sent)
        elif draft.channel == "pr":
            head = draft.commit or next(iter(self._tips), "HEAD")
            is_being_committed = draft.top is not None and draft.commit is None
            tree = ReadersTree(self._top, recipients, Sent(head, "staged" if is_being_committed else "branch"))
        return draft._replace(recipients=recipients, tree=tree)

    def _report_message(self, draft: Draft, scan: Scan) -> Report:
        def matters(finding: Finding) -> bool:
            # To a built-in rule, the address that git makes up from a laptop's name looks like an internal host.
            return finding.part not in ROLES or kind_of_rule(finding.rule).guards is not None

        report = self._report(scan)
        if not report.findings:
            return report
        return self._unpublished(_only(report, filter(matters, report.findings)), draft, Addition())

    def _unpublished(self, report: Report, draft: Draft, addition: Addition) -> Report:
        """Drop a finding only if each remote either has the text or may read it."""
        if not (report.findings and self._published and self._recipients):
            return report
        from gate.git.excuses import known_to, overlaps

        findings = report.findings
        known = {url: known_to(self._published, url, findings, draft, addition) for url in self._recipients}
        excused = set().union(*known.values())
        for url, had in known.items():
            if lacked := excused - had:
                own = self._checker.inspect(draft._replace(recipients=[url]), self._request).findings
                excused -= {at for at in lacked if any(overlaps(findings[at], other) for other in own)}
        return _only(report, (finding for at, finding in enumerate(findings) if at not in excused))

    def _report_description(self, scan: Scan, text: str) -> Report:
        """The part named "body" counts its offsets in `text`."""
        report = self._report(scan)
        return without_placeholders(report, text, template_lines(self._top)) if report.findings else report

    def _report_file(self, file: StoredFile, scan: Scan, addition: Addition) -> Report:
        draft, report = scan.draft, self._new_in(scan, addition)
        # A label may be defined, or a code fence opened, far from the new lines. Only a suspect pays for that reading.
        doubtful = any(kind_of_rule(finding.rule).by_wording for finding in report.findings)
        if doubtful and file.earlier and 0 < len(addition.text) <= _LONGEST_REREAD:
            draft, addition = self._read(file, all_context=True)
            report = self._new_in(self._scan(draft), addition)
        report = self._unpublished(report, draft, addition)
        if is_template(file.path):
            return without_placeholders(report, addition.text, bare_lines(addition.text))
        return report

    def _read(self, file: StoredFile, *, all_context: bool = False) -> tuple[Draft, Addition]:
        addition, causes = Addition(), [_TOO_LARGE]
        if file.content is not None:
            causes = self._own_files.causes(file.path, file.content)
            try:
                if file.content not in file.earlier:
                    addition = read_addition(file.path, file.content, file.earlier, all_context=all_context)
            except InputError:  # a block, not an error, so that an allowance can let this one file through
                causes.append(_TOO_LARGE)
            is_damaged = any(unread.rule == _DAMAGED.rule for unread in addition.unread)
            if is_damaged and _is_document(file.path) and not opens(file.path, file.content):
                addition, causes = addition._replace(unread=()), [*causes, _DAMAGED]
        draft = Draft(
            addition.parts,
            id=f"{file.commit[:SHORT]}:{file.path}" if file.commit else file.path,
            unread=addition.unread,
            channel=channel_of(file.path, addition.text),
            path=file.path,
            commit=file.commit,
            causes=causes,
            top=self._top,
        )
        return with_texts(draft, {"path": file.path}, "code") if file.is_new_path else draft, addition

    def _new_in(self, scan: Scan, addition: Addition) -> Report:
        is_document = _is_document(scan.draft.path or "")

        def matters(finding: Finding) -> bool:
            is_ordinary = finding.rule in _ORDINARY and finding.action == "flag" and not is_document
            return addition.holds(finding) and not is_ordinary

        report = self._report(scan)
        return _only(report, filter(matters, report.findings))


def _only(report: Report, findings: Iterable[Finding]) -> Report:
    from dataclasses import replace

    return replace(report, findings=tuple(findings))


def _is_document(path: str) -> bool:
    return channel_of(path) == "document" and "." in path.rpartition("/")[2]
