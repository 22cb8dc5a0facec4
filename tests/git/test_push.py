import json
import os
import shutil

import pytest

from gate.git.history import message_drafts
from gate.git.repository import Repository
from tests.git.scratch import TERM, Repo, append


def blocked(repo, *arguments):
    """Push, and return the report. The push must fail on the gate's account."""
    done = repo.attempt("push", *arguments)
    assert done.returncode and "nothing was pushed" in done.stderr, done.stderr
    return done.stderr


@pytest.fixture
def public(hooked):
    remote = hooked.add_bare_remote("public")
    hooked.commit("Start", {"a.txt": "one\n"})
    hooked.git("push", "--no-verify", "public", "main")
    return remote


@pytest.fixture
def hosted(hooked, tmp_path):
    """Serve git.example:NAME from scratch folders, through a stand-in for ssh that opens no connection."""
    ssh = Repo(tmp_path).write("ssh", f'#!/bin/sh\ncd {tmp_path} && exec sh -c "git ${{2#git-}}"\n', executable=True)
    hooked.git("config", "core.sshCommand", ssh)
    hooked.git("config", "ssh.variant", "simple")
    for name in ("team/app.git", "world/app.git"):
        hooked.git("init", "--quiet", "--bare", tmp_path / name)
    return hooked


def test_a_codename_goes_to_the_private_remote_and_not_on_to_the_public_one(hooked, public):
    hooked.add_bare_remote("private")
    hooked.git("checkout", "--quiet", "-b", "topic")
    commit = hooked.commit(f"Finish {TERM}")
    hooked.git("push", "private", "topic")
    assert f"commit {commit[:10]}:1:8" in blocked(hooked, "public", "topic")
    assert public.git("branch", "--format=%(refname:short)") == "main"


def test_text_that_a_later_commit_removes_is_still_stopped_until_its_commit_is_allowed(hooked, public, policy):
    commit = hooked.commit(files={"a.txt": f"one\n{TERM}\n"})
    hooked.commit(files={"a.txt": "one\n"})
    assert f"{commit[:10]}:a.txt:2:1" in blocked(hooked, "public", "main")
    append(policy, f'[[allow]]\ncommits = ["{commit[:8]}"]\nreason = "announced since"\n')
    hooked.git("push", "public", "main")


def test_every_ref_of_a_push_is_checked(hooked, public):
    hooked.git("branch", "a-clean")
    hooked.git("branch", "fix/acme-timeouts")
    hooked.git("tag", "-a", "inner", "-m", f"Ships {TERM}")
    hooked.git("tag", "-a", "v1", "-m", "Clean", "inner")
    hooked.git("tag", "-a", "blue-heron", "-m", "Clean")
    hooked.git("tag", "blob", hooked.git("hash-object", "-w", "--stdin", stdin=TERM))
    hooked.git("notes", "add", "-m", "Asked for by Acme")
    hooked.stage("loose.txt", TERM)
    hooked.git("tag", "tree", hooked.git("write-tree"))
    refs = ["a-clean", "fix/acme-timeouts", "v1", "refs/tags/blue-heron:refs/tags/v2", "blob", "tree", "refs/notes/*"]
    report = blocked(hooked, "public", *refs)
    places = ["refs/heads/fix/acme-timeouts, name:1:5", "v1:1:7", "v2, name:1:1", "tags/blob:1:1", "loose.txt:1:1"]
    assert [place for place in [*places, "Asked for by Acme"] if place not in report] == []


def test_a_local_name_an_empty_push_and_a_deletion_are_ordinary(hooked, public):
    hooked.git("branch", "blue-heron")
    hooked.git("push", "--no-verify", "public", "blue-heron")
    for refspec in ("blue-heron:topic", "main", ":blue-heron"):
        assert "gate" not in hooked.attempt("push", "public", refspec).stderr.replace(str(public.path), "")
    assert public.git("branch", "--format=%(refname:short)").split() == ["main", "topic"]


def test_what_a_merge_itself_adds_is_checked(hooked, public):
    hooked.git("checkout", "--quiet", "-b", "other")
    hooked.commit(files={"a.txt": f"their {TERM}\n"})
    hooked.git("push", "--no-verify", "public", "other")
    hooked.git("checkout", "--quiet", "main")
    hooked.commit(files={"a.txt": "ours\n"})
    hooked.attempt("merge", "other")
    merge = hooked.commit("Merge", {"a.txt": f"ours\ntheir {TERM}\nfor Acme\n"})
    report = blocked(hooked, "public", "main")
    assert f"{merge[:10]}:a.txt:3:5" in report and "term.heron" not in report


def test_a_forced_push_over_commits_that_we_never_fetched_is_checked(hooked, public):
    theirs = public.git("commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}")
    public.git("update-ref", "refs/heads/main", theirs)
    hooked.commit(TERM)
    assert "term.heron" in blocked(hooked, "--force", "public", "main")


def test_a_remote_may_be_a_relative_path_or_have_two_push_urls(hooked, public):
    private = hooked.add_bare_remote("private")
    hooked.commit(TERM)
    hooked.git("push", "../private.git", "main")
    for remote in (private, public):
        hooked.git("remote", "set-url", "--add", "--push", "private", remote.path)
    blocked(hooked, "private", "main:other")
    assert "other" in private.git("branch") and "other" not in public.git("branch")


def test_a_new_branch_over_history_that_a_hosted_remote_has_passes(hosted):
    hosted.git("remote", "add", "origin", "git@git.example:world/app.git")
    hosted.commit(TERM)
    hosted.git("push", "--no-verify", "origin", "main")
    hosted.commit()
    hosted.git("push", "origin", "main:topic")
    hosted.git("push", "git.example:world/app", "main:by-url")


@pytest.mark.parametrize("change", [["set-url"], ["set-url", "--push"]])
def test_tracking_branches_of_another_url_hide_nothing(hosted, change):
    hosted.git("remote", "add", "origin", "git@git.example:team/app.git")
    hosted.commit(TERM)
    hosted.git("push", "origin", "main")
    hosted.git("remote", *change, "origin", "git@git.example:world/app.git")
    for _ in range(2):
        assert "term.heron" in blocked(hosted, "origin", "main:release")


@pytest.mark.parametrize(
    "steps",
    [
        ["remote set-url origin {world}", "remote rename origin other"],
        ["remote rename origin other", "remote set-url other {world}"],
        ["remote set-url origin {world}", "push origin main~:refs/heads/clean", "remote rename origin other"],
        ["remote add other {team}", "fetch other", "remote set-url other {world}"],
    ],
)
def test_a_changed_url_hides_nothing_under_a_new_name(hosted, steps):
    urls = {name: f"git@git.example:{name}/app.git" for name in ("team", "world")}
    hosted.git("remote", "add", "origin", urls["team"])
    hosted.commit()
    hosted.commit(TERM)
    hosted.git("push", "origin", "main")
    for step in steps:
        hosted.git(*step.format(**urls).split())
    assert "term.heron" in blocked(hosted, "other", "main:release")


def test_a_fetch_shows_what_a_new_remote_has_and_a_rename_keeps_it(hosted):
    hosted.commit(TERM)
    hosted.git("push", "--no-verify", "git@git.example:world/app.git", "main")
    hosted.git("remote", "add", "origin", "git@git.example:world/app.git")
    hosted.git("fetch", "origin")
    hosted.git("push", "origin", "main:first")
    hosted.git("push", "origin", ":first")
    hosted.git("remote", "rename", "origin", "other")
    (hosted.path / ".git/FETCH_HEAD").unlink()
    hosted.git("push", "other", "main:second")


def test_no_hook_tells_a_program_how_to_loosen_the_policy(hooked, public):
    hooked.stage("a.txt", TERM)
    said = hooked.attempt("commit", "-m", "Add").stderr
    hooked.commit()
    for text in (said, blocked(hooked, "public", "main")):
        assert "term.heron" in text and "allow" not in text


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_history_that_the_remote_has_purged_is_checked_again(hosted, tmp_path, branch):
    hosted.git("remote", "add", "origin", "git@git.example:world/app.git")
    clean = hosted.commit()
    hosted.git("push", "origin", "main")
    hosted.commit(TERM)
    hosted.git("push", "--no-verify", "origin", f"main:{branch}", *["main:old"] * (branch == "main"))
    Repo(tmp_path / "world/app.git").git("update-ref", f"refs/heads/{branch}", clean)
    hosted.commit()
    assert "term.heron" in blocked(hosted, "origin", f"main:{branch}")


@pytest.mark.parametrize(("repository", "code"), [("world", 1), ("team", 0)])
def test_a_url_that_changed_before_the_install_hides_nothing(hosted, gate, tmp_path, monkeypatch, repository, code):
    hosted.commit("For Acme")
    hosted.git("push", "--no-verify", "git@git.example:team/app.git", "main")
    ssh = ["-c", f"core.sshCommand={tmp_path / 'ssh'}", "-c", "ssh.variant=simple"]
    hosted.git("clone", *ssh, "git@git.example:team/app.git", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.git("remote", "set-url", "origin", f"git.example:{repository}/app")
    monkeypatch.chdir(clone.path)
    assert gate("install", "git").code == 0
    done = clone.attempt("push", "origin", "main:release")
    assert done.returncode == code and ("term.client" in done.stderr) == bool(code)


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_folder_that_has_moved_on_still_has_its_old_history_and_no_more(hooked, public, scheme):
    hooked.git("remote", "set-url", "public", f"{scheme}{public.path}")
    hooked.commit(TERM)
    hooked.git("push", "--no-verify", "public", "main")
    public.git("update-ref", "refs/heads/main", public.git("commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}"))
    hooked.commit()
    hooked.git("push", "public", "main:topic")
    public.git("update-ref", "-d", "refs/heads/topic")
    public.git("update-ref", "refs/heads/main", public.git("commit-tree", "-m", "Purged", "main^{tree}"))
    assert "term.heron" in blocked(hooked, "public", "main:other")


def test_a_long_history_is_not_rechecked_because_the_main_branch_has_moved_on(repo, gate, monkeypatch):
    url = "https://git.example/world/app"
    repo.git("remote", "add", "origin", url)
    repo.commit(TERM)
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit())
    listing = f"main {repo.commit()} refs/heads/main {'1' * 40}\n".encode()
    monkeypatch.setattr("gate.cli.console.read_standard_input", lambda: listing)
    assert gate("hook", "pre-push", "origin", url).code == 1
    monkeypatch.setattr("gate.git.holdings._LONG_HISTORY", 1)
    outcome = gate("hook", "pre-push", "origin", url)
    assert outcome.code == 2 and "`git fetch` first" in outcome.err


def test_a_remote_that_lacks_its_main_branch_is_taken_to_have_nothing(hosted):
    hosted.git("remote", "add", "origin", "git@git.example:world/app.git")
    commit = hosted.commit(TERM)
    for name in ("main", "old"):
        hosted.git("update-ref", f"refs/remotes/origin/{name}", commit)
    blocked(hosted, "origin", "main")


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("https://sam:fake-password@git.example/team/app.git/", 0),
        ("ssh://git@GIT.example:2222/team/app", 0),
        ("https://sam:fake-password@git.example/world/app", 1),
        ("https://git.example@other.example/team/app", 1),
        ("helper::sam:fake-password@git.example/team/app", 1),
    ],
)
def test_a_urls_credentials_neither_match_nor_show(repo, cli, url, code):
    done = cli("hook", "pre-push", url, url, stdin=f"HEAD~0 {repo.commit(TERM)} refs/heads/main {'0' * 40}\n")
    assert done.returncode == code and "fake-password" not in done.stderr


@pytest.mark.parametrize("listing", ["nonsense\n", f"main {'1' * 40} refs/heads/main {'0' * 40}\n"])
def test_a_malformed_or_unknown_ref_is_an_error(repo, cli, listing):
    done = cli("hook", "pre-push", "origin", "git.example:world/app", stdin=listing)
    assert done.returncode == 2 and "could not check" in done.stderr


def test_a_push_from_a_bare_repository_is_checked(repo, gate, monkeypatch, tmp_path):
    public = repo.add_bare_remote("public")
    repo.commit(files={"a.txt": TERM})
    repo.git("clone", "--quiet", "--bare", ".", tmp_path / "mirror.git")
    monkeypatch.chdir(tmp_path / "mirror.git")
    assert gate("install", "git").code == 0
    blocked(Repo(tmp_path / "mirror.git"), "--mirror", public.path)


def test_a_range_sees_through_replacements_and_encodings(repo, found, policy):
    append(policy, '[[terms]]\nid = "swallow"\nmatch = "kırlangıç"\n')
    start = repo.commit()
    repo.git("config", "i18n.logOutputEncoding", "UTF-16")
    message = repo.write(".git/message", "Bitti: kırlangıç".encode("iso-8859-9"))
    repo.git("-c", "i18n.commitEncoding=ISO-8859-9", "commit", "--quiet", "--allow-empty", "-F", message)
    leak = repo.git("rev-parse", "HEAD")
    repo.git("replace", leak, repo.git("commit-tree", "-p", start, "-m", "Clean", "HEAD^{tree}"))
    assert found("--range", f"{start}..HEAD") == [(f"commit {leak[:10]}", "body", "term.swallow", 1)]
    assert found("--range", "HEAD..HEAD") == []


def test_an_audit_of_all_refs_gives_the_same_report_in_several_processes(repo, found):
    for number in range(6):
        repo.commit(f"Step {number}", {f"{number}.txt": f"{number} {TERM}"})
    repo.git("branch", "acme")
    alone = found("--range", "--all")
    assert [rule for _, _, rule, _ in alone] == ["term.client", *["term.heron"] * 6]
    assert found("--range", "--all", "--jobs", "2") == alone


@pytest.mark.parametrize("range", ["absent..HEAD", "", "--output=x", "HEAD\n--not"])
def test_a_range_that_git_does_not_know_is_an_error(repo, gate, range):
    repo.commit()
    assert gate("check", f"--range={range}").code == 2


def test_an_annotation_points_at_a_file_only_in_the_version_that_is_checked_out(repo, gate):
    repo.commit(files={"kept.txt": f"one\n{TERM}", "changed.txt": TERM})
    repo.commit(files={"changed.txt": "clean"})
    results = json.loads(gate("check", "--range", "HEAD", "--format", "sarif").out)["runs"][0]["results"]
    places = [location["physicalLocation"] for result in results for location in result.get("locations", [])]
    assert len(results) == 2
    assert places == [
        {"artifactLocation": {"uri": "not-a-file"}, "region": {"startLine": 1}},
        {"artifactLocation": {"uri": "kept.txt"}, "region": {"startLine": 2, "startColumn": 1}},
    ]


def test_the_number_of_git_processes_does_not_grow_with_the_commits(repo, found, tmp_path, monkeypatch):
    for number in range(8):
        repo.commit(files={f"{number}.txt": str(number)})
    log = tmp_path / "log"
    Repo(tmp_path).write("bin/git", f'#!/bin/sh\necho >> {log}\nexec {shutil.which("git")} "$@"\n', executable=True)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    found("--range", "HEAD~1..HEAD")
    for_one = len(log.read_text())
    found("--range", "HEAD")
    assert len(log.read_text()) == 2 * for_one


def test_a_merged_tag_is_read_and_a_signature_is_not(repo):
    signature = "-----BEGIN PGP SIGNATURE-----\n\nFake/Acme+\n-----END PGP SIGNATURE-----\n"
    tag = f"object {repo.commit()}\ntype commit\ntag v1\n\n{TERM}\n{signature}".rstrip().replace("\n", "\n ")
    head = repo.git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    commit = repo.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=f"{head}\nmergetag {tag}\n\nMerge\n")
    (draft,) = message_drafts(Repository(), [commit])
    assert [part[:2] for part in draft.parts] == [("body", "Merge\n"), ("merged tag", f"{TERM}\n")]


def test_every_sarif_result_has_a_place_that_counts_from_the_top(repo, cli):
    def places(folder, *arguments):
        done = cli("check", *arguments, "--format", "sarif", stdin=TERM, cwd=repo.path / folder)
        results = json.loads(done.stdout)["runs"][0]["results"]
        return [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results]

    repo.commit(TERM)
    repo.write("docs/a.txt", TERM)
    repo.write("acme/a.txt", TERM)
    assert places("docs", "a.txt") == ["docs/a.txt"]
    assert places("docs") == places("acme", "a.txt") == places(".", "--range", "HEAD") == ["not-a-file"]
