"""What a remote already has is no leak to it."""

import pytest

from tests.git.scratch import TERM

LINE = f'name = "{TERM}"\n'
OLD = {"a.py": f"one = 1\n{LINE}two = 2\n", "wrapped.md": "We call it Blue\nHeron here.\n", "blue-heron/a.txt": "a\n"}


@pytest.fixture
def published(repo, gate):
    repo.add_bare_remote("public")
    repo.commit(files=OLD)
    repo.git("push", "public", "main")
    assert gate("install", "git").code == 0
    return repo


def commit(repo, files):
    for name, content in files.items():
        repo.stage(name, content)
    return repo.attempt("commit", "-m", "Tidy")


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": f"if True:\n\t{LINE}"},
        {"a.py": "one = 1\n", "lib/b.py": f"class B:\r\n    {LINE.strip()}  \r\n"},
        {"b.md": "- Names\n  We call it Blue\n  Heron here.\n"},
        {"blue-heron/b.txt": "b\n"},
    ],
)
def test_it_may_be_moved_copied_and_indented(published, gate, files):
    done = commit(published, files)
    assert (done.returncode, done.stderr) == (0, "")
    assert gate("check", "--range", "public/main..HEAD").code == 0
    published.git("push", "public", "main")
    assert gate("check", "--range", "HEAD").code == 1


@pytest.mark.parametrize(
    "files",
    [
        {"b.py": f"{LINE.strip()}  # ships on Friday\n"},
        {"b.py": f"{TERM}\n"},
        {"b.py": f"{LINE}client = 'Acme'\n"},
        {"blue-heron-2/a.txt": "b\n"},
    ],
)
def test_anything_more_is_stopped(published, files):
    assert "block[term." in commit(published, files).stderr
    published.commit()
    assert "block[term." in published.attempt("push", "public", "main").stderr


def test_a_line_that_one_commit_removes_may_come_back_in_the_next(published):
    published.commit(files={"a.py": "one = 1\n"})
    assert commit(published, {"b.py": LINE}).returncode == 0
    published.git("push", "public", "main")


def test_an_unpushed_commit_excuses_nothing(published, gate):
    published.commit(files={"c.py": "client = 'Acme'\n"})
    assert "term.client" in commit(published, {"c.py": "  client = 'Acme'\n"}).stderr
    published.commit()
    assert gate("check", "--range", "HEAD~1..HEAD").code == 1


def test_another_remote_excuses_nothing(published):
    published.add_bare_remote("mirror")
    assert "term.heron" in commit(published, {"b.py": LINE}).stderr
    published.commit()
    assert "b.py" in published.attempt("push", "mirror", "main").stderr


def test_a_remote_that_may_read_the_line_need_not_have_it(published):
    published.add_bare_remote("private")
    assert commit(published, {"b.py": LINE}).returncode == 0


def test_a_hosted_remote_has_what_its_tracking_branches_have_until_its_url_changes(published, gate):
    published.git("remote", "add", "hosted", "https://git.example/world/app.git")
    published.git("config", "remote.pushDefault", "hosted")
    published.stage("b.py", LINE)
    assert gate("check", "--staged").code == 1
    published.git("update-ref", "refs/remotes/hosted/main", "HEAD")
    assert gate("check", "--staged").code == 0
    assert gate("check", "--staged", "--to", "public").code == 1
    published.git("remote", "set-url", "hosted", "https://git.example/world/other.git")
    assert gate("check", "--staged").code == 1


def test_the_repository_is_searched_only_for_a_finding(published, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    assert commit(published, {"b.py": "clean = 1\n"}).returncode == 0
    published.git("push", "public", "main")
    assert "git grep" not in trace.read_text()
    assert commit(published, {"c.py": LINE}).returncode == 0
    assert "git grep" in trace.read_text()


def test_a_commit_for_every_remote_names_the_setting_that_narrows_it(hooked):
    hooked.add_bare_remote("private")
    hooked.add_bare_remote("public")
    assert "git config remote.pushDefault" in commit(hooked, {"a.py": LINE}).stderr
    hooked.git("config", "remote.pushDefault", "private")
    assert commit(hooked, {}).returncode == 0


@pytest.mark.parametrize("variable", ["GIT_AUTHOR_EMAIL", "GIT_AUTHOR_NAME", "GIT_COMMITTER_EMAIL"])
def test_a_person_who_holds_a_term_is_stopped_until_the_remote_knows_them(published, variable):
    env, arguments = {variable: "sam@acme.example"}, ("commit", "--allow-empty", "-m", "Tidy")
    stopped = published.attempt(*arguments, env=env)
    assert stopped.returncode and "term.client" in stopped.stderr and "user.email" in stopped.stderr
    published.git(*arguments, "--no-verify", env=env)
    assert "term.client" in published.attempt("push", "public", "main").stderr
    published.git("push", "--no-verify", "public", "main")
    published.git(*arguments, env=env)
    published.git("push", "public", "main")


def test_a_tagger_is_checked_and_a_laptops_address_is_no_finding(published):
    published.git("tag", "-am", "First", "v1", env={"GIT_COMMITTER_EMAIL": "sam@acme.example"})
    assert "term.client" in published.attempt("push", "public", "v1").stderr
    done = published.attempt("commit", "--allow-empty", "-m", "Tidy", "--author", "Sam <sam@build.corp.internal>")
    assert (done.returncode, done.stderr) == (0, "")
