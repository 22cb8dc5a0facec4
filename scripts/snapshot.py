"""Print what the installed gate answers on every surface, so that two versions can be compared with `diff`.

    OLD/bin/python scripts/snapshot.py > old.txt
    NEW/bin/python scripts/snapshot.py | diff old.txt -

It runs in a scratch home. Paths, dates and random ids are replaced, so one version always prints the same text.
Both environments need git, python-docx, python-pptx and openpyxl.
"""

import argparse
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import pptx

import gate

TESTS = Path(__file__).resolve().parent.parent / "tests"
LEAK = "The Kestrel work is done. Tern Shipping pays 92 euros an hour, 18% below list."
CLEAN = "The kiosk work is done."
FLAGGED = "Atlas is late."
TURKISH = "Değerli müşterimiz, çalışma bugün bitti. Kestrel için ödeme yarın yapılacak; görüşmek üzere."
GIT_DATE = "2020-01-02T03:04:05Z"
random_ids = {}


def scrub(text):
    text = text.replace(str(Path.home().parent), "SCRATCH").replace(sys.prefix, "PREFIX")
    text = re.sub(r"\b20\d\d-\d\d-\d\d(T[\d:]+Z)?", "DATE", text)
    return re.sub(r"\b[mg][0-9a-f]{12}\b", lambda found: random_ids.setdefault(found[0], f"ID{len(random_ids)}"), text)


def show(command, stdin=""):
    done = subprocess.run(shlex.split(command), input=stdin.encode(), capture_output=True)
    output, errors = (stream.decode(errors="backslashreplace") for stream in (done.stdout, done.stderr))
    lines = [f"$ {command} <<< {stdin!r}", *output.splitlines(), *(f"! {line}" for line in errors.splitlines())]
    # A line for each finding keeps a difference short.
    print(scrub("\n".join(lines)).replace('{"type"', '\n  {"type"'), f"exit {done.returncode}\n", sep="\n")
    return output.strip()


def show_cases(files):
    for path in files:
        policy = path.with_name("gate.toml")
        checker = gate.Gate.load(policy) if policy.exists() else gate.Gate.from_dict({})
        for case in map(json.loads, filter(None, path.read_text("utf-8").split("\n"))):
            options = {key: case[key] for key in ("to", "channel", "known", "notes") if key in case}
            report = checker.check(case["text"], facts=[gate.Fact(**fact) for fact in case.get("facts", ())], **options)
            print(json.dumps([case["id"], report.to_dict(), report.to_dict(redact=True)], ensure_ascii=False))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def pdf(text):
    stream = f"BT /F1 9 Tf 20 700 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def mail(text, to="ana@orla.example"):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "me@firm.example", to, f"Özet: {text[:17]}"
    message.set_content(text, cte="base64")
    message.add_attachment(pdf(text), "application", "pdf", filename="özet.pdf")
    message.set_boundary("boundary")
    return message.as_string()


def write_files(folder, text):
    folder.mkdir()
    cell = {"cell_type": "code", "source": ["print(note)"], "outputs": [{"output_type": "stream", "text": [text]}]}
    encodings = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    files = {f"{name}.txt": f"Café notes\r\n{text}\r\n".encode(name) for name in encodings} | {
        "cp1254.txt": TURKISH.encode("cp1254"),
        "cp1256.txt": f"سلام، گزارش کار آماده است. {text}".encode("cp1256"),
        "note.md": f"# Note\n\n**{text}**\n\n<!-- {text} -->\n\nBest, [Your Name]\n",
        "code.py": f"# {text}\nkestrel_count = 1\n",
        "data.json": json.dumps({"note": f"é\n{text}"}),
        "table.csv": f'name,note\nx,"{text}"\n',
        "page.html": f"<html><p>{text.replace('est', '<b>e</b>s&#116;')}</p><img alt='{text}'><!-- {text} --></html>",
        "mail.eml": mail(text),
        "box.mbox": "".join(
            f"From me Thu Jan  2 03:04:05 2020\n{mail(text, to)}\n" for to in ("a@firm.example", "b@x")
        ),
        "event.ics": f"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nSUMMARY:{text[:7]}\r\n {text[7:]}\r\nEND:VEVENT\r\n",
        "letter.rtf": rf"{{\rtf1\ansi Caf\'e9 {text}\par {{\v {text}}}}}",
        "book.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]}),
        "paper.pdf": pdf(text),
        "bundle.zip": zipped({"a.txt": text, "inner.zip": zipped({"b.pdf": pdf(text)})}),
        "picture.png": b"\x89PNG\r\n\x1a\n" + bytes(64),
        "damaged.docx": zipped({"word/document.xml": text})[:50],
    }
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    document, book, deck = docx.Document(), openpyxl.Workbook(), pptx.Presentation()
    document.add_paragraph(text)
    document.sections[0].footer.paragraphs[0].text = document.core_properties.subject = text
    document.save(folder / "letter.docx")
    book.create_sheet("Rates").append(["x", text, 92])
    book["Rates"].sheet_state = "hidden"
    book.save(folder / "book.xlsx")
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.shapes.title.text = slide.notes_slide.notes_text_frame.text = text
    deck.save(folder / "deck.pptx")


def show_files():
    write_files(Path("leaking"), LEAK)
    write_files(Path("clean"), CLEAN)
    show("gate check leaking clean --format json")
    for style in ("text", "github"):
        show(f"gate check leaking --format {style}")
    show("gate check leaking/note.md --format sarif")
    show("gate check missing.txt")
    show("gate check --jsonl", json.dumps({"id": 1, "text": LEAK, "to": "team"}) + "\nnot JSON\n")
    show("gate filter --fix", "The Kestrel work is done.\n")


def show_memory():
    os.environ["GATE_MEMORY"] = str(Path.home() / "memory.db")
    fact = "In hospital on Tuesday afternoons for dialysis"
    show(f"gate memory add '{fact}' --context personal --source calendar --owner sam")
    fee = show("gate memory add 'Acme pays 41,500 a year for hosting' --context case/acme --source crm --owner sam")
    show("gate memory recall hospital --in personal --format json")
    show("gate memory recall hosting --in project/site --elsewhere")
    show(f"gate memory carry {fee} --to project/site --reason pricing --until 2999-01-01 --yes")
    show("gate memory recall hosting --in project/site")
    Path("facts.csv").write_text(
        "text,context,owner\nBorealis is moving its depot to Tromsø in May,case/borealis,sam\n"
    )
    show("gate memory import facts.csv")
    show("gate check --to team --format json", f"{fact}. Acme pays us 41.5k a year for hosting.")
    show("gate memory forget --source calendar --yes")
    show("gate memory export")
    show("gate memory audit")
    del os.environ["GATE_MEMORY"]


def show_git():
    show("git init -q --bare -b main ../remote.git")
    show("git init -q -b main")
    show("git remote add origin ../remote.git")
    show("gate install git")
    Path("note.md").write_text(f"{CLEAN}\n")
    show("git add note.md")
    show("git commit -q -m 'Finish Kestrel'")
    show("git commit -q -m 'Finish the kiosk'")
    show("git push -q origin main")
    Path("note.md").write_text(f"{CLEAN}\n{LEAK}\n")
    Path("kestrel.pdf").write_bytes(pdf(LEAK))
    show("git add note.md kestrel.pdf")
    show("gate check --staged --format json")
    show("git commit -q -m 'Add notes'")
    show("git commit -q --no-verify -m 'Add the Godwit notes'")
    show("git tag -a v1 -m 'Kestrel release'")
    show("git push -q origin main v1")
    show("gate check --range origin/main..HEAD --format json")
    show("gate doctor")
    show("gate uninstall git")


def show_agents():
    hosts = {
        "claude": ("PreToolUse", "Bash", "PreToolUse", "mcp__mail__send_email"),
        "codex": ("PreToolUse", "Bash", "PreToolUse", "mcp__mail__send_email"),
        "gemini": ("BeforeTool", "run_shell_command", "BeforeTool", "mcp_mail_send_email"),
        "cursor": ("preToolUse", "Shell", "beforeMCPExecution", "send_email"),
    }
    commands = ["ls", f"git commit -m '{LEAK}'", f"gh pr create -t Kiosk -b '{FLAGGED}'", "git push --no-verify"]
    for host, (shell_event, shell, tool_event, tool) in hosts.items():
        calls = [(shell_event, shell, {"command": command}) for command in commands]
        calls.append((tool_event, tool, {"to": "ana@orla.example", "body": LEAK}))
        for event, name, arguments in calls:
            show(
                f"gate hook {host}", json.dumps({"hook_event_name": event, "tool_name": name, "tool_input": arguments})
            )
    show("gate hook claude", "not JSON")


def show_sends():
    # A stand-in, so that a gate which wrongly passes still sends nothing.
    for name in ("sendmail", "gh"):
        (Path.home() / name).write_text("#!/bin/sh\necho started\n")
        (Path.home() / name).chmod(0o755)
    for text in (LEAK, CLEAN):
        show("gate run -- cat", text)
        show("gate run -- sendmail -t", mail(text))
        show("gate run -- gh issue create --repo other/open --title Note --body-file -", text)
        show("gate pr --title Note --body-file -", text)
    Path("event.json").write_text(json.dumps({"pull_request": {"title": FLAGGED, "body": LEAK, "head": {"ref": "x"}}}))
    show("gate pr --event event.json --format github")


def enter(scratch):
    path = os.pathsep.join([str(scratch / "home"), str(Path(sys.executable).parent), os.environ["PATH"]])
    os.environ.clear()
    os.environ.update(HOME=str(scratch / "home"), PATH=path, LC_ALL="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
    for role in ("GIT_AUTHOR", "GIT_COMMITTER"):
        os.environ.update({f"{role}_NAME": "Sam", f"{role}_EMAIL": "me@firm.example", f"{role}_DATE": GIT_DATE})
    shutil.copytree(TESTS / "fixtures/policy-v1", scratch / "home/.config/gate")
    (scratch / "work").mkdir()
    os.chdir(scratch / "work")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", type=Path, help="more case files; a gate.toml beside one is its policy")
    files = sorted((TESTS / "cases").rglob("*.jsonl")) + [path.resolve() for path in parser.parse_args().cases]
    with tempfile.TemporaryDirectory() as scratch:
        enter(Path(scratch).resolve())
        show_cases(files)
        for section in (show_files, show_memory, show_git, show_agents, show_sends):
            section()


if __name__ == "__main__":
    main()
