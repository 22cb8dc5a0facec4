"""Judge a tool call for the MCP proxy as the agent hook would, with nobody there to ask."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from gate.agents.decide import decide
from gate.agents.hosts import STOP, Decision, ToolCall, answer, failure
from gate.agents.tools import named_recipients
from gate.agents.verdict import outcome_of
from gate.checker import Checker
from gate.errors import GateError, PolicyError
from gate.failing import failing_closed
from gate.following import PolicyFollower
from gate.judge.meaning import LEFT_OUT
from gate.policy.load import load_policy
from gate.render.agent import render_for_agent
from gate.report import Report
from gate.request import Request
from gate.sends.model import Send


class CallJudge:
    """The hook knows a server by the name that the user gave it in the client, and no MCP message carries that.

    So `name` stands in for it, or else the name that the server announces. That one and the command also tell the
    service. What is told to `notify` quotes no argument, because clients keep standard error in their logs.
    """

    def __init__(
        self,
        command: Sequence[str],
        name: str | None,
        policy: str | None,
        request: Request,
        notify: Callable[[str], None],
    ) -> None:
        self._name, self._policy, self._request, self._notify = name, policy, request, notify
        self._folder, self._command = os.getcwd(), _telling_words(command)
        self.announced = ""
        self._follower = PolicyFollower(policy, notify, cwd=self._folder, log=True)
        self._follower.current().readers(request.to)  # a policy or `--to` that is wrong from the start ends the run

    def objection(self, tool: str, arguments: dict[str, Any]) -> str | None:
        """Return what the model is told, if the call must not go on."""
        name = self._name or "-".join(re.findall(r"[a-z\d]+", self.announced.lower())) or "server"
        words = f"{self.announced} {self._command}"
        call = ToolCall(f"mcp__{name}__{tool}", arguments, self._folder, words, False, self._folder)
        try:
            with failing_closed():
                self._require_policy()
                decision = decide(call, self._policy, self._judge)
        except GateError as error:
            self._notify(f"stopped a call to {call.name}, which could not be checked")
            return failure(str(error)).errors.rstrip()
        if (result := answer("", decision, can_ask=False)).code == STOP:
            self._notify(f"stopped a call to {call.name}")
            return result.errors.rstrip()
        if decision.kind == "flag":
            self._notify(f"flagged a call to {call.name}, and passed it on; see `gate log`")
        return None

    def _judge(
        self, sends: Sequence[Send], excused: Sequence[Send], warnings: Sequence[str], folders: list[str], _: object
    ) -> Decision:
        if self._request.to:
            sends = [send._replace(recipients=named_recipients(send)) for send in sends]
        outcome = outcome_of(sends, excused, warnings, folders, cache(self._checker_at), self._request)
        whole = Report(findings=tuple(finding for report in outcome.reports for finding in report.findings))
        # Even where the hook would ask about an unclaimed recipient, the model can redraft.
        if whole.verdict == "block" and not warnings:
            return Decision("block", f"gate blocked this call; nothing was sent.\n{whole.feedback()}")
        # A flag is seen by nobody in time, so what was not scanned must not go out on one.
        if outcome.kind in ("block", "ask") or any(is_unscanned(finding.rule) for finding in whole.findings):
            return Decision("ask", render_for_agent("ask", outcome.reports, warnings))
        return Decision(outcome.kind)

    def _require_policy(self) -> None:
        """For every call, since only the policy can say that a tool with a harmless name sends."""
        try:
            self._follower.current()
        except GateError as error:
            self._notify(f"error: {error}")  # it may name a protected file, so it is not for the model
            raise PolicyError("the policy is broken or gone; `gate doctor` shows the user the repair") from None

    def _checker_at(self, folder: str) -> Checker:
        if folder == self._folder:
            return self._follower.current()
        return Checker(load_policy(self._policy, cwd=folder), log=True)  # a shell tool has changed folder


def is_unscanned(rule: str) -> bool:
    return rule.startswith("input.") and rule != LEFT_OUT.rule


def _telling_words(command: Sequence[str]) -> str:
    """Leave out options, variables and folders: a mail server that is kept under ~/github is no code host."""
    names = (os.path.basename(word) for word in command if not word.startswith("-") and "=" not in word)
    return " ".join(name for name in names if not name.isupper())
