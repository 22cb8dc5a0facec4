"""Whom a text is for: what a stranger may be told about them, and the terms on which a text for them is checked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gate.api import Gate, checker_of
from gate.audience.contexts import PUBLIC
from gate.audience.readers import Reader, resolve
from gate.checker import Checker
from gate.draft import Draft
from gate.errors import UsageError
from gate.formats.drafts import with_texts
from gate.judge.occasion import KnownTexts
from gate.judge.withholding import protected_names_withheld
from gate.report import Report
from gate.request import Request

if TYPE_CHECKING:
    from gate.memory_api import Memory

_OUTSIDER = "Someone outside the author's work, who knows only what the text tells them."


class Portrait(NamedTuple):
    reader: str
    style: str


class Addressee:
    def __init__(self, gate: Gate | None, request: Request, memory: Memory | None = None) -> None:
        self.checker: Checker = checker_of(gate, memory)
        self.request = request
        self.found: Sequence[str] = ()  # the recipients in the draft's own headers

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A Handoff that release 0.1 pickled holds the request's fields one by one."""
        self.checker, self.found = state["checker"], state["found"]
        self.request = state.get("request") or Request(
            state["to"], state["facts"], state["_known"], strict=bool(state["_strict"]), allow=state["_allow"]
        )

    def check_prompt(self, sections: Mapping[str, str]) -> Report:
        """Check text that is addressed to a writer, where an instruction is no residue."""
        draft = with_texts(Draft([], recipients=self.found), sections)
        with protected_names_withheld(self.checker.policy, self.checker.evidence.find_terms):
            return self.checker.inspect(draft, self.request._replace(channel="chat", notes=()))

    def readers(self, *, foreign: bool) -> list[Reader]:
        """Return them as the judge sees them for a source: an untrusted policy's audiences read only its own."""
        policy = self.checker.policy
        return resolve(
            self.request.to, self.found, policy.combined if foreign else policy.own, policy.combined.audiences
        )

    def portrait(self, reader: str | None, style: str | None) -> Portrait:
        """The caller's own `reader` and `style` replace the policy's."""
        if not isinstance(reader, str | None) or not isinstance(style, str | None):
            raise UsageError("`reader` and `style` are texts")
        readers, audiences = self.readers(foreign=True), self.checker.policy.combined.audiences
        declared = [audiences.get(one.name) for one in readers]
        descriptions = (
            (audience and audience.description) or self._introduction(one)
            for one, audience in zip(readers, declared, strict=True)
        )
        styles = (audience.style for audience in declared if audience and audience.style)
        return Portrait(_joined([reader] if reader else descriptions), _joined([style] if style else styles))

    def known_to_all(self) -> list[str]:
        """Return the texts that every reader has. Beside a private policy, an untrusted one names none of them."""
        policy = self.checker.policy
        first, *others = map(KnownTexts(self.request, policy).of, self.readers(foreign=policy.only_found))
        return [text for text in dict.fromkeys(first) if all(text in texts for texts in others)]

    def _introduction(self, reader: Reader) -> str:
        """With no description there is only a name, which may be a codename, a context or a blind copy."""
        name = reader.recipient
        if name in ("", PUBLIC) or reader.context or self.found or self.check_prompt({"reader": name}).findings:
            return _OUTSIDER
        return name


def _joined(texts: Iterable[str]) -> str:
    return "\n\n".join(dict.fromkeys(text.strip() for text in texts))


def document(sections: Mapping[str, str]) -> str:
    return "\n".join(f"# {heading}\n\n{text.strip()}\n" for heading, text in sections.items() if text.strip())
