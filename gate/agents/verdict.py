"""Check what a tool call would send, and decide who must act: the agent, the user, or nobody."""

import os
from collections.abc import Sequence

from gate.agents.hosts import Decision
from gate.checker import Checker
from gate.judge.withholding import protected_names_withheld
from gate.report import Finding, Report
from gate.sends.drafts import UNKNOWN_TEXT, drafts_of, without_template
from gate.sends.policy import policy_for
from gate.shell.model import Send, is_known

_SEVERITY = ("pass", "flag", "ask", "block")


def judge_sends(
    sends: Sequence[Send], excused: Sequence[Send], warnings: Sequence[str], folder: str, policy: str | None
) -> Decision:
    """`excused` sends run under `gate run --allow`, so the user is shown what that would release."""
    kinds = ["ask" if warnings else "pass"]
    reports: list[Report] = []
    unclaimed: list[str] = []
    checkers = _Checkers(folder, policy)
    for send in [*sends, *excused]:
        for checker in checkers.governing(send.folder):
            for draft in drafts_of(send):
                with protected_names_withheld(checker.policy):
                    report = without_template(checker.check(draft), draft, send.folder)
                reports += [report] if report.findings and report not in reports else []
                for finding in report.findings:
                    claimable = _claimable(finding, checker, draft.recipients)
                    unclaimed += claimable
                    if finding.action == "flag":
                        kinds.append("ask" if finding.rule == UNKNOWN_TEXT else "flag")
                    else:
                        kinds.append("ask" if (claimable and send.to_people) or send in excused else "block")
    if (kind := max(kinds, key=_SEVERITY.index)) == "pass":
        return Decision()
    from gate.render.agent import render_for_agent

    return Decision(kind, render_for_agent(kind, reports, warnings, unclaimed))


class _Checkers:
    def __init__(self, folder: str, named: str | None) -> None:
        self._home, self._named = folder, named
        self._by_folder: dict[str, Checker] = {}

    def governing(self, folder: str) -> list[Checker]:
        """The project's policy follows the agent through `cd`, and the policy of the other folder holds there too."""
        home = self._for(self._home)
        there = self._for(folder) if is_known(folder) and os.path.isdir(folder) else home
        home_files, other_files = ({file.path for file in checker.policy.files} for checker in (home, there))
        return [home] if other_files <= home_files else [there] if home_files <= other_files else [home, there]

    def _for(self, folder: str) -> Checker:
        if folder not in self._by_folder:
            self._by_folder[folder] = Checker(policy_for(folder, self._named))
        return self._by_folder[folder]


def _claimable(finding: Finding, checker: Checker, recipients: Sequence[str]) -> Sequence[str]:
    """Return the unclaimed recipients, if they are all that stands in the way: an audience for them ends the block."""
    detail = finding._detail
    if finding.action != "block" or finding.context is None or detail.barred:
        return ()
    declared = (reader for reader in checker.readers((), recipients) if not reader.unclaimed)
    return () if any(reader.name in detail.readers for reader in declared) else detail.unclaimed
