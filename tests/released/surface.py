"""Describe the installed gate as plain data. The recorder and the tests look at it through these same functions."""

import inspect
import json
import pickle
import pickletools
import re
import subprocess
import sys
from pathlib import Path

import gate
import gate.django
import gate.smtp

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
RELEASE = FIXTURES / "released-0.1"
PLACE = "/tmp/gate-0.1"  # where the fixtures were recorded; the tests put their own folder in its place
MODULES = (gate, gate.smtp, gate.django)
LEAK = "We finish Kestrel on Friday."
CLEAN = "We finish the kiosk on Friday."


def parameters(function):
    described = []
    for parameter in inspect.signature(function).parameters.values():
        if not parameter.name.startswith("_"):
            default = {} if parameter.default is parameter.empty else {"default": repr(parameter.default)}
            described.append({"name": parameter.name, "kind": parameter.kind.name, **default})
    return described


def member(owner, name):
    value = getattr(owner, name)
    return parameters(value) if inspect.isroutine(value) else "attribute"


def raised(call):
    try:
        call()
    except gate.GateError as error:
        return error
    raise AssertionError("the call raised nothing")


def public_objects(place):
    """Return one of each object that a caller can hold, made by public calls on the recorded policy and store."""
    from django.conf import settings

    if not settings.configured:
        settings.configure()
    checker, memory = gate.Gate.load(place / "gate.toml"), gate.Memory(policy=place / "gate.toml")
    report, handle = checker.check(LEAK), memory.open("case/acme", step="renewal", owner="sam")
    reviewer = [sys.executable, "-c", """print('[{"quote": "kiosk", "reason": "which one?"}]')"""]
    return {
        "Gate": checker,
        "Report": report,
        "Finding": report.findings[0],
        "Fact": gate.Fact("Is learning to fly gliders at Lasham", "personal", "f1", action="flag"),
        "Audience": gate.Audience("desk", ["shared/internal"], shared=False),
        "Blocked": raised(report.raise_if_blocked),
        "GateError": gate.GateError("could not check"),
        "UsageError": raised(lambda: checker.check(CLEAN, kind="nonsense")),
        "InputError": raised(lambda: checker.check(Path("missing.txt"))),
        "PolicyError": raised(lambda: gate.Gate.from_dict({"version": 0})),
        "StoreError": raised(lambda: memory.restore("missing.db")),
        "Memory": memory,
        "Handle": handle,
        "Recall": handle.recall("hosting"),
        "Record": handle.history()[-1],
        "Keep": memory.history(context="case/borealis")[0].keep,
        "Carry": memory.grants()[0],
        "Hint": memory.elsewhere("hosting", context="project/other")[0],
        "Erasure": memory.forget(context="case/acme", dry_run=True),
        "Audit": memory.audit(),
        "Imported": memory.import_file(place / "export.jsonl", dry_run=True),
        "Brief": gate.brief("orla", "When does the office open?", gate=checker),
        "Handoff": gate.handoff(CLEAN, "orla", out=place / "package", notes="Lead with the date.", gate=checker),
        "Review": gate.review(CLEAN, "orla", command=reviewer, gate=checker),
        "SMTP": gate.smtp.SMTP(local_hostname="localhost", gate=checker),
        "SMTP_SSL": gate.smtp.SMTP_SSL(local_hostname="localhost", gate=checker),
        "EmailBackend": gate.django.EmailBackend(wraps="django.core.mail.backends.locmem.EmailBackend", gate=checker),
    }


def state(value):
    """Return every public attribute, all the way down. One that a pickle left unset raises."""
    if isinstance(value, BaseException):
        return {"class": type(value).__name__, "args": state(value.args)}
    if type(value).__module__.startswith("gate."):
        attributes = {name: getattr(value, name) for name in dir(value) if not name.startswith("_")}
        return {name: state(attribute) for name, attribute in attributes.items() if not callable(attribute)}
    if isinstance(value, list | tuple):
        return [state(item) for item in value]
    return value


def without_made_up_ids(findings):
    """The release numbered a note's facts by line. tests/policy/test_ids.py shows that such ids work in a policy."""
    return re.sub(r"\.md:\w+", ".md", json.dumps(findings))


def outcome(report):
    """Return what a policy decides. Wording and the edges of a span may improve."""
    return [[f.rule, f.action, f.type, f.context, f.source, f.say] for f in report.findings]


def moved_pickle(data, folder):
    """Return the same opcodes with `folder` for PLACE. Frames are optional, and their lengths would be wrong."""
    operations = list(pickletools.genops(data))
    ends = [start for _, _, start in operations[1:]] + [len(data)]
    pieces = []
    for (opcode, argument, start), end in zip(operations, ends, strict=True):
        if isinstance(argument, str) and PLACE in argument:
            text = argument.replace(PLACE, str(folder)).encode()
            pieces.append(pickle.BINUNICODE + len(text).to_bytes(4, "little") + text)
        elif opcode.name != "FRAME":
            pieces.append(data[start:end])
    return b"".join(pieces)


def command_help(command):
    """Return the subcommands, arguments and flags that `COMMAND --help` lists."""
    text = subprocess.run([*command.split(), "--help"], capture_output=True, text=True, check=True).stdout

    def entries(heading):
        section = text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
        return re.findall(r"^  \S.*(?:\n   .*)*", section, re.MULTILINE)

    def traits(entry):
        choices = re.search(r"<([\w-]+(?:\|[\w-]+)+)>", entry)
        return {"choices": choices[1].split("|") if choices else [], "required": "required]" in entry}

    flags = {}
    for entry in entries("Options"):
        words = re.split(r"\s{2,}", entry.strip())[0].replace(",", "").replace(" / ", " ").split()
        for word in words:
            if word.startswith("-"):
                flags[word] = {"takes_value": not words[-1].startswith("-"), **traits(entry)}
    return {
        "commands": [entry.split()[0] for entry in entries("Commands")],
        "arguments": [traits(entry) for entry in entries("Arguments")],
        "flags": flags,
    }


def recorded(name):
    return json.loads((RELEASE / f"{name}.json").read_text("utf-8"))


def without_additions(today, released):
    """Drop the keys that the release did not have, at any depth, so that the rest can be compared."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {key: without_additions(today[key], released[key]) for key in today if key in released}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return list(map(without_additions, today, released))
    return today
