"""Find a sentence that tells an editor's order again, with its reason or with its verb.

This needs no list of qualities. A draft that obeys "don't name the supplier, they are touchy" has neither half of it,
and one that takes a fact from a note has only that half.
"""

from collections.abc import Iterable
from typing import NamedTuple

from gate.detect.echo.language import Has
from gate.detect.echo.shelf import Shelf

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


def file_directive(directive: Directive, shelf: Shelf[Directive]) -> None:
    said = directive.subject | directive.reason
    shelf.add(directive, directive.verbs | said, max(2, _HALF_OF * len(said)))


def retold_in(keys: Iterable[str], has: Has, shelf: Shelf[Directive]) -> Directive | None:
    """Return what a sentence with these keys retells, with its reason if it can."""
    present = roots(keys)
    likely = sorted(shelf.sharing(present), key=lambda directive: not directive.reason)
    return next((directive for directive in likely if _is_retold(directive, present, has)), None)


def _share(wanted: frozenset[str], present: frozenset[str]) -> float:
    return len(wanted & present) / (len(wanted) or 1)


def _is_retold(directive: Directive, present: frozenset[str], has: Has) -> bool:
    shared = len((directive.verbs | directive.subject | directive.reason) & present)
    has_verb, has_craft = bool(directive.verbs & present), bool(directive.craft & present)
    subject = _share(directive.subject - directive.reason or directive.verbs, present)
    if not directive.reason:
        if not has_verb or subject < _MOST_OF:
            return False
        if shared >= _FEWEST_SHARED and directive.forbids:
            return True
        return bool(has("draft.doing") or ((shared >= _FEWEST_SHARED or has_craft) and has("draft.done")))
    reason = _share(directive.reason, present)
    if min(subject, reason) < _HALF_OF:
        return False
    is_ample = shared >= _FEWEST_SHARED and reason > _HALF_OF
    signs = directive.forbids + has_verb + has_craft + bool(has("draft.causes"))
    if directive.is_opinion:
        return bool(signs and (is_ample or has("note.impressions"))) or (signs > 1 and bool(has("draft.causes")))
    return is_ample and signs > 1 and (has_verb or subject > _HALF_OF)
