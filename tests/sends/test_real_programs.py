"""The tables of options, against the programs themselves."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess

import pytest

from gate.sends.drafts import drafts_of
from gate.sends.model import Repositories
from gate.sends.programs import send_of
from gate.shell.model import Call, Files, command_table


def run(words, **more):
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    offline = os.environ | {"GLAB_CHECK_UPDATE": "false", "GLAB_SEND_TELEMETRY": "false"}
    return subprocess.run(words, check=True, capture_output=True, text=True, env=offline, timeout=60, **more).stdout


@pytest.mark.parametrize(
    "line",
    [
        "s-nail -:/ -S sendwait -S mta={} --bcc=kim@b.example -m note.txt pat@a.example",
        "s-nail -:/ -S sendwait -S mta={} -T 'bcc: kim@b.example' --attach=note.txt pat@a.example",
        "s-nail -:/ -S sendwait -S mta={} -S autocc=kim@b.example -q note.txt pat@a.example",
        "mutt -n -e 'set sendmail={} copy=no; my_hdr Bcc: kim@b.example' -s Hi -i note.txt pat@a.example",
    ],
)
def test_the_gate_sees_the_readers_and_the_text_that_the_mailer_gets(tmp_path, write, line):
    write("note.txt", "Copper Finch\n")
    write("mailer", f'#!/bin/sh\necho "$@" > {tmp_path}/readers\ncat > {tmp_path}/sent\n')
    (tmp_path / "mailer").chmod(0o755)
    words = shlex.split(line.format(tmp_path / "mailer"))
    run(words, input="Hello\n")
    [draft] = drafts_of(send_of(Call(words, str(tmp_path), {}, "Hello\n", Files()), Repositories()))
    readers = set(re.findall(r"\w+@[ab]\.example", (tmp_path / "readers").read_text()))
    assert readers == {each.strip() for each in draft.recipients} == {"kim@b.example", "pat@a.example"}
    assert "Copper Finch" in (tmp_path / "sent").read_text()
    assert any("Copper Finch" in part.text for part in draft.parts)


@pytest.mark.parametrize("name", [name for name in command_table("glab") if not name.endswith("note")])
def test_glab_has_each_listed_option(name):
    listed = set(" ".join(command_table("glab")[name].values()).split())
    assert listed <= set(run(["glab", *name.split(), "--help"]).split())


@pytest.mark.parametrize("name", command_table("jj")["describing"].split())
def test_each_describing_command_of_jj_takes_a_message(name):
    assert "-m, --message" in run(["jj", name, "-h"])


@pytest.mark.parametrize(("to", "is_sent"), [("kim@b.example", True), ("pat@a.example", False)])
def test_mutt_sends_through_the_gate_with_the_documented_setting(tmp_path, write, to, is_sent):
    write(
        "gate.toml", '[[terms]]\nmatch = "Finch"\n[audiences.team]\naddresses = ["*@b.example"]\nreads = ["shared/*"]'
    )
    write("msmtp", f"#!/bin/sh\ncat > {tmp_path}/sent\n").chmod(0o755)
    setting = f'set sendmail="gate run {tmp_path}/msmtp" copy=no'
    with contextlib.nullcontext() if is_sent else pytest.raises(subprocess.CalledProcessError):
        run(["mutt", "-n", "-e", setting, "-s", "Hi", to], input="Finch\n")
    assert (tmp_path / "sent").exists() == is_sent
