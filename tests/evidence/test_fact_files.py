import pytest

import gate
from gate.errors import PolicyError

NOTE = """---
description: Borealis pays 92 euros an hour
---
# Next steps
Priya moved desks. She has dialysis on Tuesday afternoons. The rota is on the wall by the kitchen, as always.

- Avoid peanuts
- Done
```
make test && make deploy
```
"""


def guarding(paths):
    return gate.Gate.from_dict({"facts": [{"paths": paths, "context": "personal"}]})


@pytest.mark.parametrize("paths", ["memory", "memory/*.md", "**/note.md", "memory/note.md"])
@pytest.mark.parametrize(
    ("draft", "found"),
    [
        ("She has dialysis on Tuesday afternoons", ("block", "note.md")),
        ("Borealis pays 92 euros an hour", ("block", "note.md")),
        ("Please avoid peanuts", ("flag", "note.md")),
        ("Done. Next steps: make test && make deploy", None),
    ],
)
def test_a_memory_file_is_guarded_without_an_import(write, paths, draft, found):
    write("memory/note.md", NOTE.encode("utf-16"))
    assert {(f.action, f.source.partition(":")[0]) for f in guarding(paths).check(draft).findings} == (
        {found} if found else set()
    )


def test_new_edited_and_deleted_files_count_from_the_next_check(write):
    write("memory/MEMORY.md", "")
    scanner, draft = guarding("memory/*.md"), "Borealis pays 92 euros an hour"
    assert scanner.check(draft).ok
    for content, ok in ((draft, False), ("x" * len(draft), True), (f"```\n{draft}", False)):
        path = write("memory/new.md", content)
        assert scanner.check(draft).ok == ok
    path.unlink()
    assert scanner.check(draft).ok


def test_a_file_belongs_to_the_entry_that_names_it_most_precisely(write):
    write("memory/note.md", NOTE)
    write("memory/stack.md", "The shop runs on two small servers")
    entries = [{"paths": "memory", "context": "project/x"}, {"paths": "memory/note.md", "context": "personal"}]
    scanner = gate.Gate.from_dict({"facts": entries})
    assert scanner.check("The shop runs on two small servers", to="project/x").verdict == "pass"
    assert scanner.check("Borealis pays 92 euros an hour", to="project/x").verdict == "block"


@pytest.mark.parametrize("paths", ["memroy/*.md", "memory/absent.md", "memory/binary.md"])
def test_a_path_that_cannot_be_read_fails_the_check(write, paths):
    write("memory/binary.md", bytes(range(32)) * 9)
    with pytest.raises(PolicyError):
        guarding(paths).check("Hello")


def test_no_word_of_a_note_is_cached_and_an_unchanged_note_needs_no_parser(write, cli, tmp_path):
    write("memory/note.md", NOTE)
    write("gate.toml", 'version = 1\n[[facts]]\npaths = "memory"\ncontext = "personal"\n')
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPROFILEIMPORTTIME": "1"}
    runs = [cli("check", stdin="She has dialysis on Tuesday afternoons", env=env) for _ in range(2)]
    assert [(run.returncode, "markdown_it" in run.stderr) for run in runs] == [(1, True), (1, False)]
    assert not any(b"Priya" in path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())
