"""Released names, arguments and attributes stay. New names, and new arguments with defaults, are welcome."""

from importlib import import_module

import pytest

import gate
from tests.released.surface import LEAK, member, parameters, public_objects, recorded

NAMES, MEMBERS = recorded("names"), recorded("members")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def broken_calls(released, today):
    """Return the arguments for which a call to the released signature would fail or mean something else."""
    by_name = {parameter["name"]: parameter for parameter in today}
    broken = []
    for position, old in enumerate(released):
        new = by_name.pop(old["name"], None)
        if old["kind"] in VARIADIC:
            is_kept = any(parameter["kind"] == old["kind"] for parameter in today)
        else:
            is_kept = (
                new is not None
                and new["kind"] in (old["kind"], "POSITIONAL_OR_KEYWORD")
                and (old["kind"] == "KEYWORD_ONLY" or today.index(new) == position)
                and ("default" not in old or new.get("default") == old["default"])
            )
        if not is_kept:
            broken.append(old["name"])
    return broken + [name for name, new in by_name.items() if "default" not in new and new["kind"] not in VARIADIC]


@pytest.mark.parametrize(
    ("today", "broken"),
    [
        (lambda a, b=1, new=0, *, c=2, newer=0: None, []),
        (lambda a=0, b=1, c=2, **more: None, []),
        (lambda a, b=1: None, ["c"]),
        (lambda a, new=0, b=1, *, c=2: None, ["b"]),
        (lambda a, *, b=1, c=2: None, ["b"]),
        (lambda a, b=5, *, c: None, ["b", "c"]),
        (lambda a, b=1, *, c=2, new: None, ["new"]),
    ],
)
def test_only_additions_count_as_compatible(today, broken):
    assert broken_calls(parameters(lambda a, b=1, *, c=2: None), parameters(today)) == broken


@pytest.mark.parametrize("path", NAMES)
def test_an_exported_name_takes_its_released_arguments(path):
    home, _, name = path.rpartition(".")
    module, released = import_module(home), NAMES[path]
    value = getattr(module, name)
    assert name in module.__all__
    if "bases" in released:
        assert set(released["bases"]) <= {base.__name__ for base in value.__mro__}
    if "parameters" in released:
        today = member(value, "__init__")[1:] if "bases" in released else member(module, name)
        assert broken_calls(released["parameters"], today) == []


def test_the_objects_that_calls_return_keep_their_attributes_and_methods(place):
    objects = public_objects(place)
    for kind, members in MEMBERS.items():
        for name, released in members.items():
            today = member(objects[kind], name)
            assert (today == "attribute") == (released == "attribute"), f"{kind}.{name}"
            if released != "attribute":
                assert broken_calls(released, today) == [], f"{kind}.{name}"


def test_the_wrappers_take_the_options_that_their_signatures_do_not_spell_out(place):
    flagged = []
    options = {"gate": gate.Gate.load("gate.toml"), "on_flag": flagged.append, "strict": False, "channel": "chat"}
    options |= {"allow": ["term.kestrel"], "facts": [], "known": [], "notes": []}
    backend = public_objects(place)["EmailBackend"]
    assert type(backend)(wraps="django.core.mail.backends.locmem.EmailBackend", **options).send_messages([]) == 0
    assert gate.smtp.SMTP(local_hostname="localhost", **options).last_report is None
    assert gate.guard("body", **options)(lambda body: "sent")(f"Atlas is late. {LEAK}") == "sent"
    assert [finding.rule for finding in flagged[0].findings] == ["term.atlas"]
