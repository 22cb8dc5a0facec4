"""A file is prose or code by its name and first bytes, wherever it is met."""

import gzip
import io
import json
import subprocess
import tarfile
import zipfile
from email.message import EmailMessage

import pytest

from gate.formats.channels import channel_of

LINE = 'name = "[Your Name]"\n'


def zipped(name, data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, data)
    return "all.zip", file.getvalue()


def tarred(name, data):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return "all.tar", file.getvalue()


def gzipped(name, data):
    return f"{name}.gz", gzip.compress(data)


def attached(name, data):
    message = EmailMessage()
    message["To"] = "bo@client.example"
    message.add_attachment(data, "application", "octet-stream", filename=name)
    return "letter.eml", message.as_bytes()


@pytest.fixture(
    params=[
        ("a.lua", LINE, False),
        ("deploy", f"#!/bin/sh\n{LINE}", False),
        ("a.txt", LINE, True),
        ("NOTES", LINE, True),
    ],
    ids=lambda case: case[0],
)
def case(request):
    name, text, is_prose = request.param
    return name, text.encode(), is_prose


def flags_placeholder(done):
    assert done.returncode in (0, 1), done.stderr
    return "residue.placeholder" in done.stdout + done.stderr


def test_in_a_folder(cli, write, case):
    name, data, is_prose = case
    assert flags_placeholder(cli("check", write(f"folder/{name}", data).parent)) == is_prose


@pytest.mark.parametrize("pack", [zipped, tarred, gzipped, attached])
def test_inside_another_file(guardian, write, case, pack):
    name, data, is_prose = case
    rules = [finding.rule for finding in guardian.check(write(*pack(name, data))).findings]
    assert rules == (["residue.placeholder"] if is_prose else [])


def test_as_the_attachment_of_a_command(cli, write, case):
    name, data, is_prose = case
    path = write(name, data)
    call = {"command": f"echo Hello | mutt -s Hi -a {path} -- bo@client.example"}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": call, "cwd": str(path.parent)}
    done = cli("hook", "claude", stdin=json.dumps(event))
    assert (done.returncode, "residue.placeholder" in done.stderr) == ((2, True) if is_prose else (0, False))


def test_in_git(cli, write, case):
    name, data, is_prose = case
    folder = write(name, data).parent
    for arguments in (["init", "-q"], ["add", name]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    assert flags_placeholder(cli("hook", "pre-commit")) == is_prose


@pytest.mark.parametrize(
    ("path", "text"),
    [("templates/mail.txt", ""), (".github/ISSUE_TEMPLATE/bug.md", ""), ("spec-template.md", ""), ("case7", "<?xml ")],
)
def test_a_template_or_bare_xml_is_code_until_it_is_sent_to_someone(path, text):
    assert (channel_of(path, text), channel_of(path, text, is_enclosed=True)) == ("code", "document")


@pytest.mark.parametrize("path", ["templates/offer.docx", "docs/templates.md", "templates/shop/docs/guide.md"])
def test_prose_that_is_merely_near_templates_stays_a_document(path):
    assert channel_of(path) == "document"
