import os
import pickle
import random
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import gate

SECRET = "The ferry operator bribed the harbour pilot to overlook a cracked rudder"
SAME_SIZE = "The lorry mechanic forged the brake report to conceal a rusted axle bolt"
OTHER = "Our orchard manager sprayed banned fungicide on the export plums in June"
POLICY = 'version = 1\n[[documents]]\npaths = ["docs/**"]\n'


@pytest.fixture
def indexes(home, monkeypatch):
    """Return the index files, in a cache of this test's own."""
    monkeypatch.setattr("gate.system.cache.cache_dir", lambda: str(home / "cache"))
    return lambda: sorted(home.glob("cache/*.index"))


def settle():
    time.sleep(0.06)


def test_the_next_check_follows_changed_added_and_deleted_files(protect, write):
    loaded = protect({"a.txt": SECRET, "keep.txt": "Hello."})

    def blocked():
        return [text for text in (SECRET, SAME_SIZE, OTHER) if not loaded.check(text).ok]

    for pause in (lambda: None, settle):
        path = write("docs/a.txt", SECRET)
        pause()
        assert blocked() == [SECRET]
        before = path.stat()
        write("docs/a.txt", SAME_SIZE)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert path.stat().st_size == before.st_size
        pause()
        assert blocked() == [SAME_SIZE]
        added = write("docs/new/deep/b.txt", OTHER)
        pause()
        assert blocked() == [SAME_SIZE, OTHER]
        path.unlink()
        added.unlink()
        assert blocked() == []


def test_an_updated_index_answers_as_a_new_one_would(protect, write, indexes):
    rng, texts = random.Random(5), [SECRET, SAME_SIZE, OTHER]
    loaded, draft = protect({"0.txt": "Hello."}), ". ".join(texts)
    for _ in range(12):
        path = write(f"docs/{rng.randint(1, 4)}.txt", ".\n\n".join(rng.sample(texts, rng.randint(0, 2))))
        if rng.random() < 0.3:
            path.unlink()
        updated = loaded.check(draft).to_dict()
        for index in indexes():
            index.unlink()
        assert updated == protect({}).check(draft).to_dict()


def test_only_changed_files_are_read_again(protect, write, indexes, monkeypatch):
    from gate.documents import update

    read, read_document = [], update.read_document
    monkeypatch.setattr(update, "read_document", lambda path, entry: read.append(path) or read_document(path, entry))
    protect({"a.txt": SECRET, "b.txt": OTHER})
    settle()
    protect({}).check("Hello")
    written = indexes()[0].stat().st_ino
    assert not protect({}).check(SECRET).ok
    assert (len(read), indexes()[0].stat().st_ino) == (2, written)
    write("docs/a.txt", SECRET)
    changed = write("docs/b.txt", SAME_SIZE)
    assert not protect({}).check(SAME_SIZE).ok
    assert read[2:] == [str(changed)]


def test_the_index_is_private_and_holds_no_words_or_names(protect, indexes):
    protect({"takeover-memo.md": f"# Zanzibar takeover plan\n\n- QX-771: {SECRET}"}).check("Hello")
    (index,) = indexes()
    assert (stat.S_IMODE(index.stat().st_mode), stat.S_IMODE(index.parent.stat().st_mode)) == (0o600, 0o700)
    content = index.read_bytes().lower()
    assert [word for word in (b"takeov", b"zanzib", b"qx-771", b"ferr", b"harbo", b"rudder") if word in content] == []


def test_a_deleted_document_leaves_the_index(protect, write, indexes):
    loaded = protect({"a.txt": "Hello.", "b.txt": " ".join(f"{SECRET} {number}." for number in range(200))})
    loaded.check("Hello")
    size = indexes()[0].stat().st_size
    os.unlink("docs/b.txt")
    loaded.check("Hello")
    assert indexes()[0].stat().st_size < size / 20


def test_a_damaged_index_changes_no_verdict(protect, indexes):
    protect({"a.txt": SECRET})
    settle()
    expected = protect({}).check(SECRET).to_dict()
    good = indexes()[0].read_bytes()
    flipped = [good[:at] + bytes([good[at] ^ 0x55]) + good[at + 1 :] for at in range(0, len(good), 23)]
    for damaged in [b"", good[:40], good[:-1], good[:-200] + bytes(200), *flipped]:
        indexes()[0].write_bytes(damaged)
        assert protect({}).check(SECRET).to_dict() == expected
    assert expected["verdict"] == "block"


def test_an_index_of_another_version_is_built_again(protect, indexes, monkeypatch):
    protect({"a.txt": SECRET})
    settle()
    protect({}).check("Hello")
    before = indexes()[0].read_bytes()
    monkeypatch.setattr("gate.evidence.documents.analysis_version", lambda: "another")
    assert not protect({}).check(SECRET).ok
    assert indexes()[0].read_bytes() != before


def test_checks_work_where_no_index_can_be_written(protect, write, home, indexes):
    write(home / "cache", "a file where the folder should be")
    assert not protect({"a.txt": SECRET}).check(SECRET).ok


def test_processes_and_threads_share_an_index(protect, write, cli):
    write("gate.toml", POLICY)
    loaded = pickle.loads(pickle.dumps(protect({"a.txt": SECRET})))
    with ThreadPoolExecutor(6) as pool:
        runs = [pool.submit(cli, "check", stdin=SECRET) for _ in range(3)]
        verdicts = set(pool.map(lambda _: loaded.check(SECRET).verdict, range(30)))
    assert ([run.result().returncode for run in runs], verdicts) == ([1, 1, 1], {"block"})


@pytest.mark.parametrize(
    ("glob", "guarded"),
    [
        ("docs", ["docs/.hidden.md", "docs/a.md", "docs/b.txt", "docs/sub [1]/c.md"]),
        ("docs/*.md", ["docs/.hidden.md", "docs/a.md"]),
        ("**/?.md", ["docs/a.md", "docs/sub [1]/c.md"]),
        ("./docs/sub [1]/", ["docs/sub [1]/c.md"]),
        ("docs/b.txt", ["docs/b.txt"]),
    ],
)
def test_globs_name_files_and_folders_but_not_what_tools_leave(protect, tmp_path, glob, guarded):
    names = ["a.md", "b.txt", ".hidden.md", "sub [1]/c.md", ".git/d.md", "~$lock.md", ".DS_Store"]
    loaded = protect(dict.fromkeys(names, SECRET), {"paths": [glob]})
    (tmp_path / "docs/sub [1]/loop").symlink_to(tmp_path / "docs/sub [1]")
    assert sorted(finding.source for finding in loaded.check(SECRET).findings) == guarded


@pytest.mark.parametrize("paths", [["docs/**", "dosc/**"], ["docs/*.pdf"], ["docs/none.txt"], ["docs", "!docs/*"]])
def test_a_path_that_matches_nothing_is_an_error_at_load(protect, paths):
    with pytest.raises(gate.GateError, match=r"documents\[1\]\.paths.*matches no file"):
        protect({"a.txt": SECRET}, {"paths": paths})


def test_losing_every_document_or_a_link_s_target_is_an_error(protect, tmp_path):
    loaded = protect({"a.txt": SECRET})
    (tmp_path / "docs/link.txt").symlink_to("gone.txt")
    with pytest.raises(gate.GateError, match=r"link\.txt: no such file"):
        loaded.check("Hello")
    (tmp_path / "docs").rename(tmp_path / "moved")
    with pytest.raises(gate.GateError, match="matches no file"):
        loaded.check("Hello")


@pytest.mark.parametrize("closed", ["docs/internal/**", "docs/**/*-draft.txt"])
def test_the_most_precise_entry_decides_a_file_s_context(protect, closed):
    files = {"offer.txt": OTHER, "internal/1-draft.txt": SECRET}
    loaded = protect(files, {"paths": ["docs/**"], "context": "case/acme"}, {"paths": [closed]})
    assert (loaded.check(SECRET, "acme").verdict, loaded.check(OTHER, "acme").verdict) == ("block", "pass")


def test_equally_precise_entries_share_a_file_but_public_gives_way(protect):
    entries = [{"paths": ["docs"], "context": context} for context in ("public", "case/acme", "shared/internal")]
    loaded = protect({"a.txt": SECRET}, *entries)
    assert [loaded.check(SECRET, to).verdict for to in ("acme", "team", "public")] == ["pass", "pass", "block"]


def test_entries_of_which_neither_is_more_precise_are_an_error(protect):
    entries = {"paths": ["docs/**/*.txt"], "context": "public"}, {"paths": ["docs/hr/**"]}
    with pytest.raises(gate.GateError, match=r"a\.txt.*different contexts"):
        protect({"hr/a.txt": SECRET}, *entries).check("Hello")
