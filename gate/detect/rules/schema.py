"""Validate the rule packs and reduce them to plain values. Imported only when the cache misses."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from gate.audience.contexts import INTERNAL
from gate.detect.rules.checks import CHECKS
from gate.detect.rules.model import Form, Rule
from gate.detect.rules.syntax import automaton_keys, openings, phrases, translate, trigger_spelling
from gate.draft import CHANNELS
from gate.errors import GateError
from gate.match import Action, Cause, detector_of
from gate.text.sentences import NOT_ABBREVIATED

# A rule's type and context follow from the first segment of its id.
_DETECTORS = {"secret": (1, None), "confidential": (1, INTERNAL), "reference": (2, INTERNAL), "residue": (3, None)}
_MOST_GUARD_REACH = 240


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Rule(_Table):
    id: str = Field(pattern=rf"^({'|'.join(_DETECTORS)})\.[a-z-]+$")
    action: Action
    channels: list[str] = Field(min_length=1)
    finds: str
    harm: str
    message: str
    checks: list[str] = []


class _Form(_Table):
    rule: str
    regex: str = ""
    cues: list[str] = []
    unless: str = ""
    in_brackets: bool = False
    longest: int | None = None
    locator: str | None = None
    reach: int = Field(default=160, gt=0)
    guard_reach: int | None = Field(default=None, gt=0)
    case_sensitive: bool = False
    not_in: list[str] = []
    preceded_by: str | None = None
    not_preceded_by: str | None = None
    followed_by: str | None = None
    not_followed_by: str | None = None
    near: str | None = None
    not_near: str | None = None
    checks: list[str] = []
    delete: Literal["span", "line"] | None = None
    explains: bool = False
    must_match: list[str] = []
    must_not_match: list[str] = []


class _Pack(_Table):
    fragments: dict[str, str] = {}
    words: dict[str, str] = {}
    rules: list[_Rule] = []
    forms: list[_Form] = []


def read_packs(paths: Sequence[str]) -> list[Rule]:
    """Read packs that may use each other's rules, fragments and word lists."""
    packs = {path: _read(path) for path in paths}
    fragments = {"not_abbreviated": NOT_ABBREVIATED}
    words: dict[str, str] = {}
    rules: dict[str, _Rule] = {}
    for path, pack in packs.items():
        for name in [*pack.fragments, *pack.words, *(rule.id for rule in pack.rules)]:
            if name in fragments or name in words or name in rules:
                raise _damaged(path, f"{name} is defined twice")
        fragments |= pack.fragments
        words |= pack.words
        rules |= {rule.id: rule for rule in pack.rules}

    forms: dict[str, list[tuple[_Form, Form]]] = {name: [] for name in rules}
    for path, pack in packs.items():
        for number, form in enumerate(pack.forms, 1):
            try:
                if form.rule not in rules:
                    raise ValueError("no pack declares this rule")
                forms[form.rule].append((form, _plain_form(form, rules[form.rule], fragments, words)))
            except ValueError as error:
                raise _damaged(path, f"form {number}, of {form.rule}: {error}") from None
    return [_plain_rule(rule, forms[name]) for name, rule in rules.items()]


def _read(path: str) -> _Pack:
    try:
        with open(path, "rb") as file:
            return _Pack.model_validate(tomllib.load(file))
    except (OSError, ValueError) as error:
        raise _damaged(path, str(error)) from None


def _damaged(path: str, cause: str) -> GateError:
    return GateError(f"rule pack {os.path.basename(path)}: {cause}; repair it or reinstall presend-gate")


def _plain_rule(rule: _Rule, forms: Sequence[tuple[_Form, Form]]) -> Rule:
    leak_type, context = _DETECTORS[detector_of(rule.id)]
    return Rule(
        cause=Cause(rule.id, leak_type, rule.action, context, rule.message),
        channels=rule.channels,
        finds=rule.finds,
        harm=rule.harm,
        must_match=[example for written, _ in forms for example in written.must_match],
        must_not_match=[example for written, _ in forms for example in written.must_not_match],
        example_channels={
            example: plain.channels[0]
            for written, plain in forms
            for example in (*written.must_match, *written.must_not_match)
        },
        forms=[plain for _, plain in forms],
    )


def _plain_form(form: _Form, rule: _Rule, fragments: Mapping[str, str], words: Mapping[str, str]) -> Form:
    if not form.regex and not form.cues:
        raise ValueError("give a regex or cues")
    if not form.regex and rule.action == "block":
        raise ValueError("cues alone are too weak for a rule that blocks")
    regex, spellings = translate(form.regex, fragments)
    cues = [phrases(cue, words) for cue in form.cues]
    if not form.regex and not form.locator:
        spellings = [trigger_spelling(phrase) for phrase in cues[0]]
    if not spellings and not form.locator:
        raise ValueError("mark a <<trigger>> in the regex, or give a locator")
    if not (form.must_not_match if form.explains else form.must_match):
        raise ValueError("give an example")
    checks = [*form.checks, *([] if form.explains else rule.checks)]
    if unknown := {*checks} - {*CHECKS} or {*rule.channels, *form.not_in} - {*CHANNELS}:
        raise ValueError(f"unknown check or channel {min(unknown)}")
    wanted = {"after": form.followed_by, "before": form.preceded_by, "around": form.near}
    unwanted = {"after": form.not_followed_by, "before": form.not_preceded_by, "around": form.not_near}
    guards = [(side, True, regex) for side, regex in wanted.items() if regex]
    guards += [(side, False, regex) for side, regex in unwanted.items() if regex]
    return Form(
        regex=regex,
        cues=["|".join(cue) for cue in cues],
        unless="|".join(phrases(form.unless, words)),
        in_brackets=form.in_brackets,
        longest=form.longest,
        keys=" ".join(automaton_keys(spellings)),
        openings=openings(spellings),
        locator=form.locator and translate(form.locator, fragments)[0],
        reach=form.reach,
        guard_reach=form.guard_reach or min(_MOST_GUARD_REACH, 3 * form.reach // 2),
        case_sensitive=form.case_sensitive,
        channels=[channel for channel in rule.channels if channel not in form.not_in],
        guards=[(side, is_wanted, translate(regex, fragments)[0]) for side, is_wanted, regex in guards],
        checks=checks,
        delete=form.delete,
        explains=form.explains,
    )
