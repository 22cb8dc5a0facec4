"""Whom a text is for: what a stranger may be told about them, and the terms on which a text for them is checked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gate.api import Gate, checker_of
from gate.audience.contexts import PUBLIC
from gate.audience.readers import Reader, canonical_name, resolve
from gate.checker import Checker
from gate.draft import Draft, Part
from gate.errors import UsageError
from gate.report import Report
from gate.request import known_texts, listed
from gate.values import Audience, Fact

if TYPE_CHECKING:
    from gate.api import KnownTexts, Recipients, Texts

_OUTSIDER = "Someone outside the author's work, who knows only what the text tells them."


class Portrait(NamedTuple):
    reader: str
    style: str


class Addressee:
    def __init__(
        self,
        gate: Gate | None,
        to: Recipients,
        *,
        facts: Iterable[Fact] | None,
        known: KnownTexts,
        strict: bool | None,
        allow: Texts,
    ) -> None:
        self.checker: Checker = checker_of(gate)
        # Lists, since each is used for several checks and a generator would be empty for the second.
        self.to: list[str | Audience] = listed(to, (str, Audience), "`to` is a recipient or a list of them")
        self.facts: list[Fact] = listed(facts, (Fact,), "`facts` is a list of gate.Fact")
        self._known = known_texts(known)
        self._allow: list[str] = listed(allow, (str,), "`allow` is a list of rule or source ids")
        self._strict = strict
        self.found: Sequence[str] = ()  # the recipients in the draft's own headers

    def check(self, draft: Any, *, notes: Texts = None, channel: str | None = None, kind: str = "auto") -> Report:
        arguments: dict[str, Any] = {"facts": self.facts, "known": self._known, "allow": self._allow}
        gate = Gate(self.checker)
        return gate.check(draft, self.to, notes=notes, channel=channel, kind=kind, strict=self._strict, **arguments)

    def check_prompt(self, sections: Mapping[str, str]) -> Report:
        """Check text that is addressed to a writer, where an instruction is no residue."""
        parts = [Part(name, text) for name, text in sections.items() if text]
        return self.check(Draft(parts, recipients=self.found), channel="chat")

    def readers(self, *, foreign: bool) -> list[Reader]:
        """Return them as the judge sees them for a source: an untrusted policy's audiences read only its own."""
        policy = self.checker.policy
        return resolve(self.to, self.found, policy.combined if foreign else policy.own, policy.combined.audiences)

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
        names = {*policy.combined.audiences, *(entry.name for entry in self.to if isinstance(entry, Audience))}

        def given_to(reader: Reader) -> list[str]:
            if not isinstance(self._known, dict):
                return self._known
            pairs = self._known.items()
            return [text for name, texts in pairs if reader.answers_to(canonical_name(name, names)) for text in texts]

        first, *others = ([*reader.known, *given_to(reader)] for reader in self.readers(foreign=policy.only_found))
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
