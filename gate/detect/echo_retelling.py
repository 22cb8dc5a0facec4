"""Find a sentence that tells an editor's order again, with its reason or with its verb.

This needs no list of qualities. A draft that obeys "don't name the supplier, they are touchy" has neither half of it,
and one that takes a fact from a note has only that half.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from gate.detect.echo_language import Has

_ROOT = 5  # letters; an order comes back in another tense or person, which stems do not always undo
_MOST_OF, _HALF_OF = 0.65, 0.5
_FEWEST_SHARED = 3


def roots(keys: Iterable[str]) -> frozenset[str]:
    return frozenset(key[:_ROOT] for key in keys if key)


class Directive(NamedTuple):
    """An order about the writing, and a clause beside it. Each set holds roots."""

    verbs: frozenset[str]
    subject: frozenset[str]  # the rest of the order
    craft: frozenset[str]  # what in the subject names a piece of text, or a place in one
    reason: frozenset[str]
    forbids: bool
    is_opinion: bool  # the reason judges the text or its readers, so it is no fact for the draft to use


class Directives:
    def __init__(self) -> None:
        self._by_root: dict[str, set[Directive]] = {}

    def add(self, directive: Directive) -> None:
        for root in directive.verbs | directive.subject | directive.reason:
            self._by_root.setdefault(root, set()).add(directive)

    def retold(self, keys: Iterable[str], has: Has) -> list[Directive]:
        present = roots(keys)
        shared = Counter(directive for root in present for directive in self._by_root.get(root, ()))
        return [one for one, count in shared.items() if count > 1 and _is_retold(one, present, count, has)]


def _share(wanted: frozenset[str], present: frozenset[str]) -> float:
    return len(wanted & present) / (len(wanted) or 1)


def _is_retold(directive: Directive, present: frozenset[str], shared: int, has: Has) -> bool:
    has_verb, has_craft = bool(directive.verbs & present), bool(directive.craft & present)
    subject = _share(directive.subject - directive.reason or directive.verbs, present)
    if not directive.reason:
        is_ample = shared >= _FEWEST_SHARED or has_craft
        return has_verb and subject >= _MOST_OF and bool(has("draft.doing") or (is_ample and has("draft.done")))
    reason = _share(directive.reason, present)
    if min(subject, reason) < _HALF_OF:
        return False
    is_ample = shared >= _FEWEST_SHARED and reason > _HALF_OF
    signs = directive.forbids + has_verb + has_craft + bool(has("draft.causes"))
    if directive.is_opinion:
        return bool(signs and (is_ample or has("note.impressions"))) or (signs > 1 and bool(has("draft.causes")))
    return is_ample and signs > 1 and (has_verb or subject > _HALF_OF)
