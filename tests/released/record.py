"""Record the fixtures of a release. Run it once, as a script, with the Python that has that release and Django.

For a later release, give RELEASE and PLACE in surface.py new values. Recorded fixtures are never changed.
"""

import inspect
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

from surface import FIXTURES, LEAK, MODULES, PLACE, RELEASE, command_help, member, outcome, public_objects, state

import gate

# Added to policy-v1, with the keys that it lacks.
MORE_POLICY = """
[[patterns]]
id = "berth"
regex = 'BERTH-\\d{2}'
context = "case/orla"
type = 1
action = "flag"
say = "the berth"
must_match = "BERTH-12"
must_not_match = "BERTH-X"

[[facts]]
id = "lease"
text = "The depot lease in Narvik ends on 30 September"
context = "shared/internal"
type = 2
action = "flag"
must_match = "The depot lease in Narvik ends on 30 September"
must_not_match = "The lease is signed"

[[documents]]
id = "minutes"
paths = "minutes.md"
action = "flag"
must_match = "{minutes}"
must_not_match = "The board met"

[[allow]]
id = "announced"
match = "Godwit"
to = "orla"
reason = "announced to them"
"""
MINUTES = "The board agreed to sell the oldest tug before the insurers inspect its corroded hull in spring"
DRAFTS = [
    LEAK,
    "Atlas is late, and MongoDB Atlas is not.",
    "Dunlin and Godwit",
    "See LRK-100, LRK-2345 and BERTH-12.",
    "Tern Shipping pays 92 euros an hour, 18% below list",
    "The depot lease in Narvik ends on 30 September",
    "Breeds champion alpacas on a farm near Cusco",
    "The night crossings lose money every winter, so we will quietly drop the Thursday sailing",
    MINUTES,
    "Acme pays 43,000 a year for hosting",
    "In hospital on Tuesday afternoons",
    "This closes F-12.",
]
RECIPIENTS = ["public", "me@firm.example", "slack:C012", "ana@orla.example", "cfo@tern.example"]
INSTALLED = [".git/config", ".git/gate-remotes.json", ".git/info/exclude", ".git/hooks/*", ".[c]*/*", ".gemini/*"]
# A policy may name these too, though `gate rules` does not list them.
UNLISTED_RULES = [
    "echo.pasted",
    "echo.omission",
    "echo.reason",
    "echo.manner",
    "input.image",
    "input.locked",
    "input.binary",
    "input.malformed",
    "input.encoding",
    "input.encoded",
    "input.too-large",
    "input.special-file",
    "input.unknown-text",
]
PROTOCOLS = ("__iter__", "__len__", "__getitem__", "__bool__", "__str__")
NOT_PICKLED = ("SMTP", "SMTP_SSL", "EmailBackend")
NOT_BUILT_BY_CALLERS = ("Gate", "Handoff")  # their constructors take internal objects


def save(name, content):
    (RELEASE / name).parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes):
        content = (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()
    (RELEASE / name).write_bytes(content)


def run(command):
    return subprocess.run(command.split(), check=True, capture_output=True, text=True).stdout


def write_policy(place):
    shutil.copytree(FIXTURES / "policy-v1", place, dirs_exist_ok=True)
    lines = (place / "gate.toml").read_text().split("\n")
    # Nothing in the store may expire while the tests are in use.
    days = ", ".join(f"{kind} = 36500" for kind in ("personal", "project", "shared", "case", "unlabelled"))
    settings = {
        "backup_days": 'backup_days = 36500\npath = "memory.db"',
        "retention_days": f"retention_days = {{ {days} }}",
    }
    policy = "\n".join(settings.get(line.partition(" ")[0], line) for line in lines)
    (place / "gate.toml").write_text(policy + MORE_POLICY.replace("{minutes}", MINUTES))
    (place / "minutes.md").write_text(f"{MINUTES}.\n")


def write_store(place):
    memory = gate.Memory(policy=place / "gate.toml")

    def add(context, text, **options):
        return memory.open(context, step="intake", owner="sam").add(text, **options)

    add("personal/health", "In hospital on Tuesday afternoons", source="calendar", sensitive=True)
    tone = add("personal", "Kısa yanıtları tercih eder", preference="tone")
    add("public", "The office opens at nine")
    add("unlabelled", "Likes green tea")
    fee = add("case/acme", "Acme pays 41,500 a year for hosting", client_has=True)
    fee = memory.open("case/acme", step="renewal", owner="sam").correct(fee.id, "Acme pays 43,000 a year for hosting")
    lesson = add("case/borealis", "Fixed prices need a capped scope")
    memory.keep(lesson.id, name="capped scope", reason="for training", owner="sam", until="2999-01-01")
    forgotten = add("personal", "Owes a cousin 900 euros")
    grant = {"reason": "pricing review", "until": "2999-01-01"}
    memory.carry(fee.id, to="project/roadmap", **grant)
    memory.carry(tone.id, to="case/acme", granted=False, **grant)
    revoked = memory.carry(context="case/acme", to="project/site", **grant)
    # This backup is moved out of reach, so only the ledger keeps a restore from undoing what follows.
    os.rename(memory.backup(place / "backup.db"), place / "moved-backup.db")
    memory.backup(place / "backup.db")
    memory.forget(forgotten.id)
    memory.revoke(revoked.id)
    memory.close_case("case/borealis")
    memory.open("project/roadmap").recall("hosting")
    gate.check("In hospital on Tuesday afternoons", policy=place / "gate.toml")
    for form in ("jsonl", "csv"):
        (place / f"export.{form}").write_bytes(memory.export(format=form).encode())
    for path in sorted(place.rglob("*.*")):
        save(f"files/{path.relative_to(place)}", path.read_bytes())
    save("audit.json", state(memory.audit()))


def own_members(value):
    """Leave out what comes from Python or Django, since that varies with their versions."""
    classes = [kind for kind in type(value).__mro__ if kind.__module__.startswith("gate.")]
    names = {name for kind in classes for name in vars(kind)}
    names |= {"last_report", "report", "backend", "fail_silently"} & set(dir(value))
    return {name: member(value, name) for name in sorted(names) if name in PROTOCOLS or not name.startswith("_")}


def record_objects(place):
    objects, names = public_objects(place), {}
    for module in MODULES:
        for name in module.__all__:
            value = getattr(module, name)
            entry = names[f"{module.__name__}.{name}"] = {}
            if callable(value) and name not in (*NOT_BUILT_BY_CALLERS, "GateError"):
                entry["parameters"] = member(value, "__init__")[1:] if inspect.isclass(value) else member(module, name)
            if inspect.isclass(value):
                entry["bases"] = [base.__name__ for base in value.__mro__[1:]]
    save("names.json", names)
    save("members.json", {name: own_members(value) for name, value in objects.items()})
    pickled = {name: value for name, value in objects.items() if name not in NOT_PICKLED}
    save("pickles.json", {name: state(value) for name, value in pickled.items()})
    for name, value in pickled.items():
        save(f"pickles/{name}.pickle", pickle.dumps(value))
    checks = [{"text": text, "to": to} for text in DRAFTS for to in RECIPIENTS]
    save("checks.json", [c | {"findings": outcome(objects["Gate"].check(c["text"], c["to"]))} for c in checks])


def commands_from(command):
    described = {command: command_help(command)}
    for name in described[command]["commands"]:
        described |= commands_from(f"{command} {name}")
    return described


def record_hooks(place):
    run(f"git init -q --template= -b main {place}/repository")
    os.chdir(place / "repository")
    run(f"git remote add origin {place}/remote.git")
    earlier = Path(".git/hooks/pre-commit")
    earlier.parent.mkdir()
    earlier.write_text("#!/bin/sh\ntouch earlier-hook-ran\n")
    earlier.chmod(0o755)
    for host in ("git", "claude"):
        run(f"gate install {host} --policy {place}/gate.toml")
    for host in ("codex", "cursor", "gemini"):
        run(f"gate install {host}")
    for path in (path for pattern in INSTALLED for path in Path().glob(pattern)):
        content = path.read_text().replace(shutil.which("gate"), f"{PLACE}/bin/gate")
        save(f"repository/dot-{str(path).removeprefix('.')}", content.encode())


def main():
    place = Path(PLACE)
    RELEASE.mkdir()
    place.mkdir()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(HOME=f"{PLACE}/home", XDG_CACHE_HOME=f"{PLACE}-cache", PATH=path, GIT_CONFIG_NOSYSTEM="1")
    os.chdir(place)
    try:
        write_policy(place)
        write_store(place)
        record_objects(place)
        save("commands.json", commands_from("gate"))
        save("rules.json", re.findall(r"^([a-z]+\.[\w.-]+) ", run("gate rules"), re.MULTILINE) + UNLISTED_RULES)
        record_hooks(place)
    finally:
        shutil.rmtree(place)
        shutil.rmtree(f"{PLACE}-cache")


if __name__ == "__main__":
    main()
