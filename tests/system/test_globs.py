"""The policy's globs, where they name an audience's known files and pull-request descriptions."""

import os
import subprocess

import pytest

import gate

FILES = {
    "mail/2030.txt": "Avocet",
    "mail/2031.txt": "Bittern",
    "mail/.draft.txt": "Curlew",
    "mail/old/2029.txt": "Dunlin",
    "mail/.trash/2028.txt": "Egret",
    "mail/~$lock.doc": "Fulmar",
    "offer [ext].txt": "Godwit",
}


def knowing(known):
    terms = [{"match": name, "type": 2} for name in [*FILES.values(), "Hobby"]]
    return gate.Gate.from_dict({"terms": terms, "audiences": {"acme": {"known": known}}})


@pytest.mark.parametrize(
    ("known", "names"),
    [
        (["mail"], "Avocet Bittern Dunlin"),
        (["./mail/"], "Avocet Bittern Dunlin"),
        (["mail/**"], "Avocet Bittern Dunlin"),
        (["mail", "!mail/old"], "Avocet Bittern"),
        (["mail/*"], "Avocet Bittern"),
        (["mail/**.txt"], "Avocet Bittern"),
        (["**/20??.txt"], "Avocet Bittern Dunlin"),
        (["mail/203[1-9].txt"], "Bittern"),
        (["mail/.*"], "Curlew"),
        (["mail/.trash"], "Egret"),
        (["offer [ext].txt"], "Godwit"),
        (["* [ext].txt"], "Godwit"),
    ],
)
def test_known_takes_a_folder_or_a_glob_but_no_file_in_passing(write, known, names):
    for path, name in FILES.items():
        write(path, f"We call it {name}.")
    loaded = knowing(known)
    assert [name for name in FILES.values() if loaded.check(f"{name} is late.", "acme").ok] == names.split()


@pytest.mark.parametrize("known", ["mail", "mail/**/*.txt"])
def test_known_notices_a_new_file_in_a_folder_that_had_none(write, tmp_path, monkeypatch, known):
    write("mail/a.txt", "Hello")
    (tmp_path / "mail/new").mkdir()
    os.utime(tmp_path / "mail/new", (1, 1))
    terms = '[[terms]]\nmatch = "Hobby"\ntype = 2\n'
    monkeypatch.setenv("GATE_POLICY", str(write("policy.toml", f'{terms}[audiences.acme]\nknown = "{known}"\n')))
    assert not gate.check("Hobby is late.", "acme").ok
    write("mail/new/b.txt", "We call it Hobby.")
    assert gate.check("Hobby is late.", "acme").ok


@pytest.mark.parametrize("known", ["mail", "post/*.txt", "a\0b"])
def test_known_that_names_no_file_is_an_error(tmp_path, known):
    (tmp_path / "mail").mkdir()
    with pytest.raises(gate.GateError, match="known"):
        knowing([known])


def test_a_found_policy_s_known_folder_cannot_link_outside(write, home, tmp_path, cli):
    write("mail/a.txt", "Hello")
    (tmp_path / "mail/link").symlink_to(write(home / "diary/b.txt", "Dear diary").parent)
    write("gate.toml", 'version = 1\n[audiences.acme]\nknown = "mail"\n')
    result = cli("check", stdin="Hello")
    assert (result.returncode, "leads outside" in result.stderr) == (2, True)


@pytest.mark.parametrize("glob", ["drafts", "drafts/*", "**/*[1].md", "drafts/**.md", "./drafts/.week/a [1].md"])
def test_pr_files_takes_hidden_files_and_all_below_a_folder(write, cli, glob):
    subprocess.run(["git", "init", "-q"], check=True)
    write("drafts/.week/a [1].md", "Kestrel ships.")
    write("gate.toml", f'version = 1\n[[terms]]\nmatch = "Kestrel"\n[git]\npr_files = ["{glob}"]\n')
    result = cli("pr")
    assert (result.returncode, "drafts/.week/a [1].md" in result.stdout + result.stderr) == (1, True)
