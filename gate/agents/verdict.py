"""Check what a tool call would send, and decide who must act: the agent, the user, or nobody."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from gate.agents.hosts import Decision
from gate.checker import Checker
from gate.judge.withholding import protected_names_withheld
from gate.policy.load import load_policy, notice_for
from gate.policy.meaning import for_hooks
from gate.request import Request
from gate.sends.drafts import drafts_of, without_template
from gate.sends.model import UNKNOWN_TEXT, Send
from gate.shell.model import is_known

if TYPE_CHECKING:
    from gate.report import Finding, Report

_SEVERITY = ("pass", "flag", "ask", "block")


class Outcome(NamedTuple):
    kind: str  # as a Decision's
    reports: list[Report]
    unclaimed: list[str]  # recipients for whom an audience would end a block
    notice: str


def judge_sends(
    sends: Sequence[Send], excused: Sequence[Send], warnings: Sequence[str], folders: list[str], policy: str | None
) -> Decision:
    """`excused` sends run under `gate run --allow`, so the user is shown what that would release."""
    checker_at = cache(lambda place: Checker(for_hooks(load_policy(policy, cwd=place)), log=True))
    kind, reports, unclaimed, notice = outcome_of(sends, excused, warnings, folders, checker_at, Request())
    if kind == "pass":
        return Decision("pass", notice)
    from gate.render.agent import render_for_agent

    return Decision(kind, render_for_agent(kind, reports, warnings, unclaimed))


def outcome_of(
    sends: Sequence[Send],
    excused: Sequence[Send],
    warnings: Sequence[str],
    folders: list[str],
    checker_at: Callable[[str], Checker],
    request: Request,
) -> Outcome:
    kinds = ["ask" if warnings else "pass"]
    reports: list[Report] = []
    unclaimed: list[str] = []
    notice = ""
    for send in [*sends, *excused]:
        checkers = _governing(checker_at, folders, send.folder)
        if not any(checker.policy.files for checker in checkers):
            notice = f"gate: {notice_for(checkers[0].policy)}"
        for checker, draft in product(checkers, drafts_of(send)):
            with protected_names_withheld(checker.policy):
                if (scan := checker.scan(draft, request)).is_clean:
                    continue
                report = checker.count(without_template(checker.report(scan), draft, send.folder), draft, request)
            if send.publication and not any(f.action == "block" or f.rule == UNKNOWN_TEXT for f in report.findings):
                continue  # a whole tree always has something to flag
            if report.findings and report not in reports:
                reports.append(report)
            for finding in report.findings:
                claimable = _claimable(finding, checker, draft.recipients)
                # A repository or URL that nobody claims is public, and must not be offered to a private audience.
                unclaimed += [recipient for recipient in claimable if send.to_people or not recipient]
                if finding.action == "flag":
                    kinds.append("ask" if finding.rule == UNKNOWN_TEXT else "flag")
                elif send.publication:
                    kinds.append("ask")
                else:
                    kinds.append("ask" if (claimable and send.to_people) or send in excused else "block")
    return Outcome(max(kinds, key=_SEVERITY.index), reports, unclaimed, notice)


def _governing(checker_at: Callable[[str], Checker], folders: list[str], target: str) -> list[Checker]:
    """The project's policy follows the agent through `cd`, and the policy of the other folder holds there too.

    A policy is left out if another has all its files, as a project's has those of the private policy alone.
    """
    places = [*folders, target] if is_known(target) and os.path.isdir(target) else folders
    by_files: dict[frozenset[str], Checker] = {}
    for checker in map(checker_at, places):
        by_files.setdefault(frozenset(file.path for file in checker.policy.files), checker)
    return [checker for files, checker in by_files.items() if not any(files < other for other in by_files)]


def _claimable(finding: Finding, checker: Checker, recipients: Sequence[str]) -> Sequence[str]:
    """Return the unclaimed recipients, if they are all that stands in the way: an audience for them ends the block."""
    detail = finding._detail
    if finding.action != "block" or finding.context is None or detail.barred:
        return ()
    declared = (reader for reader in checker.readers((), recipients) if not reader.unclaimed)
    return () if any(reader.name in detail.readers for reader in declared) else detail.unclaimed
