import hashlib
import io
import json
import os
import random
import shutil
import sqlite3
import zipfile

import pytest

from tests.git.scratch import TERM, Repo, append

FILLER = "".join(f"line {number}\n" for number in range(40))
PNG = b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(2000)
FAKE_TOKEN = "ghp_" + "Fake0aB1cD2eF3gH4iJ5kL6mN7oP8qR9sT0u"


def test_a_first_commit_is_stopped_and_then_passes_in_silence(hooked):
    hooked.stage("a.py", "# workaround for Acme\n")
    stopped = hooked.attempt("commit", "-m", "Start")
    assert stopped.returncode and "a.py:1:18" in stopped.stderr and "--allow" not in stopped.stderr
    hooked.stage("a.py", "# workaround for slow servers\n")
    passed = hooked.attempt("commit", "-m", "Start\n\nRefs: CORE-812")
    assert (passed.returncode, passed.stderr) == (0, "")


@pytest.mark.parametrize("how", [["-a"], ["a.txt"]])
def test_a_temporary_index_is_the_one_that_is_read(hooked, how):
    hooked.commit(files={"a.txt": "one\n"})
    hooked.write("a.txt", f"{TERM}\n")
    assert "term.heron" in hooked.attempt("commit", "-m", "Edit", *how).stderr


def test_the_index_counts_and_not_the_work_tree(repo, found):
    repo.stage("leaks.txt", TERM)
    repo.write("leaks.txt", "clean")
    repo.stage("clean.txt", "clean")
    repo.write("clean.txt", TERM)
    repo.write("blue-heron.txt", TERM)
    repo.git("add", "--intent-to-add", "blue-heron.txt")
    assert found() == [("leaks.txt", "body", "term.heron", 1)]


def test_only_added_lines_count_and_keep_their_place_in_the_file(repo, gate):
    repo.commit(files={"a.md": f"{FILLER}{TERM} is old\n{FILLER}"})
    text = f"{FILLER}{TERM} is old\n++ é Blue **Heron**\n{FILLER}"
    repo.stage("a.md", text)
    (finding,) = json.loads(gate("check", "--staged", "--format", "json").out)["findings"]
    assert (finding["line"], finding["column"]) == (42, 6)
    assert text[finding["start"] : finding["end"]] == "Blue **Heron"


def test_a_term_that_an_added_line_completes_is_found_but_distant_lines_are_not_joined(repo, found):
    repo.commit(files={"wrapped.txt": f"{FILLER}the Blue\n", "apart.txt": f"Blue\n{FILLER}"})
    repo.stage("wrapped.txt", f"{FILLER}the Blue\nHeron plan\n")
    repo.stage("apart.txt", f"Blue\n{FILLER}Heron\n")
    assert found() == [("wrapped.txt", "body", "term.heron", 41)]


def test_deleting_renaming_and_changing_a_mode_add_nothing(repo, found):
    repo.commit(files={"gone.txt": TERM, "blue-heron.txt": f"{TERM}\n{FILLER}", "run.sh": f"# {TERM}"})
    repo.git("rm", "--quiet", "gone.txt")
    repo.git("mv", "blue-heron.txt", "plain.txt")
    repo.git("update-index", "--chmod=+x", "run.sh")
    assert found() == []


def test_new_paths_links_and_submodules_are_checked_by_name(repo, found):
    commit = repo.commit(files={"a.txt": FILLER})
    repo.git("mv", "a.txt", "BlueHeron.txt")
    (repo.path / "link").symlink_to("../acme/notes")
    repo.git("add", "link")
    for name in ("vendor/acme", "vendor/plain"):
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit[::-1]},{name}")
    assert found() == [
        ("BlueHeron.txt", "path", "term.heron", 1),
        ("link", "body", "term.client", 1),
        ("vendor/acme", "path", "term.client", 1),
    ]


@pytest.mark.parametrize("name", ["résumé/计划.md", "two\nlines.txt", "a space.txt", ":colon", "-dash", "caf\udce9"])
def test_any_file_name_is_read(repo, found, gate, name):
    repo.write(name, TERM)
    repo.git("add", ".")
    assert found() == [(name, "body", "term.heron", 1)]
    assert gate("check", "--staged").code == 1


def test_diff_settings_hide_nothing(repo, found):
    settings = {"diff.external": "true", "color.ui": "always", "diff.noprefix": "true", "diff.mute.textconv": "true"}
    for key, value in settings.items():
        repo.git("config", key, value)
    repo.commit(files={".gitattributes": "a.txt -diff\nb.txt diff=mute\n", "c.txt": "old\n".encode("utf-16")})
    repo.stage("a.txt", TERM)
    repo.stage("b.txt", TERM)
    repo.stage("c.txt", f"old\n{TERM}\n".encode("utf-16"))
    assert [(name, line) for name, _, _, line in found()] == [("a.txt", 1), ("b.txt", 1), ("c.txt", 2)]


def test_a_legacy_encoding_is_scanned_and_named_where_it_is_new(repo, found, policy):
    append(policy, '[[terms]]\nid = "host"\nmatch = "Zoë"\n')
    repo.commit(files={"old.py": f"# şu {TERM}\n".encode("cp1254")})
    repo.stage("old.py", f"# şu {TERM}\nx = 1\n".encode("cp1254"))
    assert found() == []
    repo.stage("new.py", "# the café at Zoë's\n".encode("cp1252"))
    assert {rule for _, _, rule, _ in found()} == {"term.host", "input.encoding"}


def test_prose_gets_the_rules_of_a_document_and_source_those_of_code(repo, found):
    for name in ("letter.md", "letter.py"):
        repo.stage(name, "Kind regards,\n[Your Name]\n")
    assert found() == [("letter.md", "body", "residue.placeholder", 2)]


def test_a_label_that_the_file_defines_far_above_is_no_leak(repo, found):
    head = f"# Findings\n\n## F-12: The cache is never emptied\n\n{FILLER}"
    repo.commit(files={"defined.md": head, "undefined.md": FILLER})
    repo.stage("defined.md", f"{head}This follows from F-12.\n")
    repo.stage("undefined.md", f"{FILLER}This follows from F-12.\n")
    assert found() == [("undefined.md", "body", "reference.label", 41)]


def test_office_files_and_encoded_mail_are_opened(repo, found):
    document = pytest.importorskip("docx").Document()
    paragraph = document.add_paragraph("The Blue He")
    paragraph.add_run("ron plan").bold = True
    document.save(repo.path / "plan.docx")
    repo.write("a.eml", "To: x@acme.example\nContent-Transfer-Encoding: base64\n\nQmx1ZSBIZXJvbg==\n")
    repo.git("add", ".")
    assert {(name, rule) for name, _, rule, _ in found() if rule.startswith("term")} == {
        ("a.eml", "term.client"),
        ("a.eml", "term.heron"),
        ("plan.docx", "term.heron"),
    }


def test_a_pdf_is_opened(repo, found):
    from pypdf import PdfWriter

    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    writer.add_metadata({"/Title": f"“{TERM}” 计划"})
    writer.write(repo.path / "plan.pdf")
    repo.git("add", ".")
    assert "term.heron" in [rule for _, _, rule, _ in found()]


def test_only_a_notebooks_new_cells_count(repo, found):
    def notebook(*sources):
        cells = [{"cell_type": "code", "source": [source]} for source in sources]
        return json.dumps({"cells": cells, "nbformat": 4}, indent=1)

    repo.commit(files={"a.ipynb": notebook(f"# {TERM}")})
    repo.stage("a.ipynb", notebook(f"# {TERM}", "# Acme"))
    assert [(part, rule) for _, part, rule, _ in found()] == [("cell 2", "term.client")]


def test_pictures_and_binaries_make_no_noise_unless_the_policy_asks(repo, found, policy):
    repo.stage("logo.png", PNG)
    repo.stage("tool", b"\x7fELF\0\0" + random.Random(2).randbytes(5000))
    assert found() == []
    append(policy, '[rules]\ninput = "block"\n')
    assert [rule for _, _, rule, _ in found()] == ["input.image", "input.binary"]


@pytest.mark.parametrize(("name", "code"), [("plan.docx", 1), ("library.jar", 0)])
def test_a_damaged_file_is_named_and_a_document_stops_until_it_is_allowed(repo, found, gate, policy, name, code):
    repo.stage(name, b"PK\x03\x04" + bytes(100))
    assert found() == [(name, "body", "input.malformed", None)]
    assert gate("check", "--staged").code == code
    append(policy, f'[[allow]]\npaths = ["{name}"]\nreason = "a fixture"\n')
    assert found() == []


@pytest.mark.parametrize("format", ["github", "sarif"])
@pytest.mark.parametrize(
    "command", [["check", "--staged"], ["pr", "--title", "Fix"], ["run", "gh", "pr", "close", "-cx"]]
)
def test_a_shared_log_does_not_name_a_protected_document_that_is_damaged(repo, gate, policy, command, format):
    (policy.parent / "osprey-plan.docx").write_bytes(b"PK\x03\x04" + bytes(100))
    append(policy, '[[documents]]\npaths = ["*.docx"]\n')
    repo.stage("a.txt", "one")
    outcome = gate(command[0], "--format", format, *command[1:])
    assert outcome.code == 2 and "gate doctor" in outcome.err and "osprey" not in outcome.out + outcome.err
    assert "osprey-plan.docx" in gate("doctor").out


@pytest.mark.parametrize("command", [["pr", "--event"], ["run", "gh", "issue", "create", "-F"]])
def test_a_shared_log_does_not_name_a_missing_file_that_holds_a_term(repo, gate, command):
    outcome = gate(command[0], "--format", "github", *command[1:], "blue-heron.md")
    assert outcome.code == 2 and "withheld" in outcome.err and "heron" not in outcome.out + outcome.err


def test_a_file_past_the_limits_blocks_until_it_is_allowed(repo, found, policy, monkeypatch):
    monkeypatch.setattr("gate.git.outgoing.MAX_INPUT_BYTES", 50_000)
    nested = b"text"
    for _ in range(45):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr("a.zip", nested)
        nested = buffer.getvalue()
    repo.stage("data/big.csv", "1,2\n" * 20_000)
    repo.stage("data/deep.zip", nested)
    repo.stage("later.txt", TERM)
    assert [rule for _, _, rule, _ in found()] == ["input.too-large", "input.too-large", "term.heron"]
    append(policy, '[[allow]]\nrule = "input.too-large"\npaths = ["data/**"]\nreason = "public data"\n')
    assert [rule for _, _, rule, _ in found()] == ["term.heron"]


def test_the_file_behind_an_lfs_pointer_is_read(repo, found):
    digest = hashlib.sha256(TERM.encode()).hexdigest()
    repo.write(f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", TERM)
    repo.stage("big.txt", f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 10\n")
    assert found() == [("big.txt", "body", "term.heron", 1)]


def test_a_merge_answers_only_for_its_resolution(repo, found, gate):
    repo.commit(files={"a.txt": "base\n"})
    repo.git("checkout", "--quiet", "-b", "other")
    repo.commit(files={"a.txt": f"their {TERM}\n", "acme.txt": TERM})
    repo.git("checkout", "--quiet", "main")
    repo.commit(files={"a.txt": "ours\n"})
    assert repo.attempt("merge", "other").returncode
    assert "unresolved conflicts" in gate("check", "--staged").err
    repo.stage("a.txt", f"ours\ntheir {TERM}\nfor Acme\n")
    assert found() == [("a.txt", "body", "term.client", 3)]


def test_a_sha256_repository_works(repo, found, tmp_path, monkeypatch):
    repo.git("init", "--quiet", "--object-format=sha256", tmp_path / "wide")
    monkeypatch.chdir(tmp_path / "wide")
    Repo(tmp_path / "wide").stage("a.txt", TERM)
    assert found() == [("a.txt", "body", "term.heron", 1)]


def test_allowed_paths_start_at_the_top_wherever_the_command_runs(repo, found, policy, monkeypatch):
    append(policy, '[[allow]]\npaths = ["tests/fixtures/**"]\nreason = "made up"\n')
    repo.stage("tests/fixtures/a.txt", TERM)
    repo.stage("b.txt", TERM)
    monkeypatch.chdir(repo.path / "tests/fixtures")
    assert found() == [("b.txt", "body", "term.heron", 1)]


def test_the_reader_is_the_push_remote_or_else_every_remote(repo, found):
    repo.stage("a.txt", TERM)
    assert found()
    repo.git("remote", "add", "origin", "git@git.example:team/app.git")
    assert not found()
    assert found("--staged", "--to", "public")
    repo.git("remote", "add", "open", "https://git.example/world/app")
    assert found()
    for key, remote, blocks in [
        ("branch.main.remote", "origin", False),
        ("remote.pushDefault", "open", True),
        ("branch.main.pushRemote", "origin", False),
    ]:
        repo.git("config", key, remote)
        assert bool(found()) == blocks
    repo.git("config", "url.https://git.example/world/.pushInsteadOf", "git@git.example:team/")
    assert found()


@pytest.mark.parametrize("name", ["PR_DESCRIPTION.md", "pull_request.md", ".github/pr-body.txt", "notes/next.md"])
def test_a_description_is_checked_whole_even_if_git_ignores_it(repo, found, policy, name):
    append(policy, '[git]\npr_files = ["notes/*.md"]\n')
    repo.write(".git/info/exclude", "*\n")
    repo.write(name, f"Fixes #41.\n\nPart of {TERM}.\n")
    assert found() == [(name, "body", "term.heron", 3)]


def test_a_staged_description_is_checked_whole_and_once(repo, found):
    repo.commit(files={"PR_DESCRIPTION.md": f"{TERM}\n{FILLER}"})
    repo.stage("PR_DESCRIPTION.md", f"{TERM}\n{FILLER}more\n")
    assert found() == [("PR_DESCRIPTION.md", "body", "term.heron", 1)]


def test_a_templates_own_placeholders_are_no_leak(repo, found):
    template = "## Author\n[Your Name]\n- [ ] Reviewed by [Insert reviewer name]\n"
    repo.stage(".github/PULL_REQUEST_TEMPLATE.md", template)
    repo.write("PR_DESCRIPTION.md", template.replace("[ ]", "[x]"))
    assert found() == []
    repo.write("PR_DESCRIPTION.md", f"{template}Thanks, [Your Name]\n")
    repo.stage(".github/PULL_REQUEST_TEMPLATE.md", f"{template}{TERM}\n")
    assert [(rule, line) for _, _, rule, line in found()] == [("term.heron", 4), ("residue.placeholder", 4)]


def test_a_policy_file_goes_only_to_readers_of_what_it_lists(repo, found, policy):
    team = '[audiences.team]\nremotes = ["git.example/team/*"]\nreads = ["shared/internal"]\n'
    policy.unlink()
    repo.stage("gate.toml", f'version = 1\ninclude = ["names.txt"]\n{team}[[patterns]]\nregex = "LRK-[0-9]+"\n')
    repo.stage("names.txt", "Kestrel\n")
    assert [(name, rule) for name, _, rule, _ in found() if "policy" in rule] == [("names.txt", "document.policy-file")]
    repo.git("remote", "add", "origin", "git@git.example:team/app.git")
    assert found() == []


def test_the_staged_version_of_a_policy_counts_and_so_does_a_copy(repo, found, policy):
    repo.stage("gate.toml", 'version = 1\n[[terms]]\nmatch = "Kestrel"\n')
    repo.write("gate.toml", "version = 1\n")
    repo.stage("backup/settings", policy.read_text())
    assert {name for name, _, rule, _ in found() if "policy" in rule} == {"backup/settings", "gate.toml"}


def test_a_memory_store_goes_to_nobody(repo, found):
    repo.git("remote", "add", "origin", "git@git.example:team/app.git")
    for name, identity in (("notes.bak", 0x47415445), ("app.db", 0)):
        database = sqlite3.connect(repo.path / name)
        database.executescript(f"PRAGMA application_id = {identity}; CREATE TABLE t (x)")
        database.close()
        repo.write(f"{name}-wal", b"\x37\x7f\x06\x82" + bytes(60))
    repo.git("add", ".")
    assert [(name, rule) for name, _, rule, _ in found()] == [
        ("notes.bak", "fact.memory-store"),
        ("notes.bak-wal", "fact.memory-store"),
    ]


@pytest.mark.parametrize("format", ["text", "json", "github", "sarif"])
def test_no_format_shows_a_secret_on_a_line_beside_the_finding(repo, gate, format):
    repo.commit(files={"a.txt": FILLER})
    repo.stage("a.txt", f"{FILLER}{TERM} {FAKE_TOKEN}")
    repo.stage("blue-heron.md", TERM)
    outcome = gate("check", "--staged", "--format", format)
    assert outcome.code == 1 and "secret." in outcome.out and FAKE_TOKEN[4:] not in outcome.out
    assert format in ("text", "json") or "heron" not in outcome.out.lower()


@pytest.mark.parametrize("failing", ["rev-parse", "config", "remote", "diff-index", "cat-file", "symbolic-ref", None])
def test_a_failing_git_is_never_a_pass_but_a_warning_is_harmless(repo, gate, tmp_path, monkeypatch, failing):
    repo.stage("a.txt", TERM)
    script = f'#!/bin/sh\necho "warning: hm" >&2\n[ "$3" = {failing} ] && exit 128\nexec {shutil.which("git")} "$@"\n'
    Repo(tmp_path).write("bin/git", script, executable=True)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    outcome = gate("hook", "pre-commit")
    assert (outcome.code, "could not check" in outcome.err) == ((2, True) if failing else (1, False))


def test_outside_a_repository_or_without_git_nothing_passes(gate, monkeypatch):
    outcome = gate("check", "--staged")
    assert outcome.code == 2 and "not a git repository" in outcome.err
    monkeypatch.setenv("PATH", "")
    outcome = gate("hook", "pre-commit")
    assert outcome.code == 2 and "git does not start" in outcome.err
