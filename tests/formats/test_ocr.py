"""Pictures and scans, read by the real Tesseract."""

import base64
import io
import json
import os
import shutil
import subprocess
import zipfile
from email.message import EmailMessage

import pytest
from PIL import Image, ImageDraw, ImageFont

import gate
from gate.formats import ocr

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
TERM = "term.amber-kestrel"
POLICY = 'version = 1\n[input]\nocr = true\n[[terms]]\nmatch = "Amber Kestrel"\n'


def picture(kind="PNG", words="We ship Amber Kestrel on Friday"):
    image = Image.new("L", (700, 100), "white")
    ImageDraw.Draw(image).text((20, 25), words, font=ImageFont.load_default(36))
    image.save(file := io.BytesIO(), kind, resolution=300)
    return file.getvalue()


def check(draft, is_on=True):
    policy = {"version": 1, "input": {"ocr": is_on}, "terms": [{"match": "Amber Kestrel"}]}
    return gate.Gate.from_dict(policy).check(draft).findings


def attached():
    message = EmailMessage()
    message.add_attachment(picture(), "image", "png", filename="a.png")
    return message


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.jpg", picture("JPEG"))
    return file.getvalue()


def inline():
    return f'<p>Hi<img src="data:image/png;base64,{base64.b64encode(picture()).decode()}"></p>'


@needs_tesseract
@pytest.mark.parametrize(
    ("make", "part", "named"),
    [
        (picture, "picture text", ["body"]),
        (lambda: picture("PDF"), "page 1, picture text", ["page 1"]),
        (attached, "a.png, picture text", ["a.png"]),
        (zipped, "a.jpg, picture text", ["a.jpg"]),
        (inline, "inline data, picture text", []),
        (lambda: rb"{\rtf1{\pict\pngblip %s}}" % picture().hex().encode(), "picture, picture text", ["picture"]),
    ],
)
def test_a_picture_is_read_wherever_it_lies_and_is_still_named(make, part, named):
    expected = [(TERM, part), *(("input.image", name) for name in named)]
    assert [(finding.rule, finding.part) for finding in check(make())] == expected


def test_pictures_are_not_read_unless_asked_for():
    assert [finding.rule for finding in check(picture(), is_on=False)] == ["input.image"]


@needs_tesseract
def test_a_finding_tells_whether_the_picture_was_read():
    assert "misses words" in check(picture(words="Hello"))[0].message
    assert "could not open" in check(picture()[:60])[0].message


@needs_tesseract
def test_the_setting_reaches_commands_git_and_agents(cli, write, tmp_path):
    write("gate.toml", POLICY)
    write("shot.png", picture())
    assert cli("check", "shot.png").returncode == 1
    subprocess.run("git init -q && git add shot.png", shell=True, check=True)
    assert TERM in cli("check", "--staged", "--format", "json").stdout
    mail = {"to": "lee@tern.example", "body": "Hi", "attachments": [{"path": "shot.png"}]}
    call = {"hook_event_name": "PreToolUse", "tool_name": "mcp__gmail__send_email", "tool_input": mail}
    answer = cli("hook", "claude", stdin=json.dumps(call | {"cwd": str(tmp_path)}))
    assert "Amber Kestrel" in answer.stdout + answer.stderr
    assert "OCR runs" in cli("doctor").stdout


def test_a_missing_tesseract_is_an_error_with_the_install_command(cli, write, tmp_path):
    write("gate.toml", POLICY)
    (tmp_path / "bin").mkdir()
    os.symlink(shutil.which("gate"), tmp_path / "bin" / "gate")
    for command in ("check", "doctor"):
        done = cli(command, stdin="Hello", env={"PATH": str(tmp_path / "bin")})
        assert done.returncode == 2
        assert "apt-get install tesseract-ocr" in done.stdout + done.stderr


@needs_tesseract
@pytest.mark.parametrize("limit", ["SECONDS_A_DRAFT", "MAX_PICTURE_BYTES"])
def test_a_picture_past_a_limit_is_an_error(monkeypatch, limit):
    monkeypatch.setattr(ocr, limit, 0)
    with pytest.raises(gate.InputError, match="limit"):
        check(picture())
