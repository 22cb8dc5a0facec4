import json
import os
import subprocess

import pytest

import gate
from gate import api
from gate.following import PolicyFollower

FACT = "Quillfeather pays 41,500 for zymurgy consulting"


def listing(term):
    return f'version = 1\n[[terms]]\nmatch = "{term}"\n'


@pytest.fixture
def stream():
    """Start `gate check --jsonl`, and return a function that asks it about a text."""
    processes = []

    def start(*flags, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes.append(process := subprocess.Popen(["gate", "check", "--jsonl", *flags], **pipes, **options))

        def ask(text):
            print(json.dumps({"text": text}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        return ask

    yield start
    for process in processes:
        process.communicate(timeout=60)


def test_a_stream_follows_its_policy_through_an_edit_a_mistake_and_a_deletion(write, stream):
    path = write("gate.toml", listing("Kestrel"))
    ask = stream()
    assert ask("Dunlins")["verdict"] == "pass"
    write(path, listing("Dunlins"))
    assert ask("Dunlins")["verdict"] == "block"
    write(path, "[[terms")
    assert [ask("Dunlins")["verdict"] for _ in range(2)] == ["error", "error"]
    path.unlink()
    assert "vanished" in ask("Dunlins")["error"]
    write(path, listing("Dunlins"))
    assert ask("Dunlins")["verdict"] == "block"


def test_a_policy_from_a_pipe_stays_in_force_while_its_includes_are_followed(write, stream):
    terms = write("list.txt", "Avocet")
    reading, writing = os.pipe()
    os.write(writing, f'include = ["{terms}"]\n{listing("Kestrel")}'.encode())
    os.close(writing)
    ask = stream("--policy", f"/dev/fd/{reading}", pass_fds=[reading])
    os.close(reading)
    assert ask("Dunlins")["verdict"] == "pass"
    write(terms, "Dunlins")
    assert [ask(text)["verdict"] for text in ("Dunlins", "Kestrel")] == ["block", "block"]


def test_a_renamed_private_policy_is_an_error_in_any_folder_until_another_takes_its_place(write, home, monkeypatch):
    private = write(home / ".config/gate/gate.toml", listing("Kestrel"))
    assert not gate.check("Kestrel").ok
    private.rename(private.with_suffix(".old"))
    for folder in (".", home):
        monkeypatch.chdir(folder)
        with pytest.raises(gate.PolicyError, match=f"{private}: .* vanished"):
            gate.check("Kestrel")
    write(private, "version = 1")
    assert gate.check("Kestrel").ok


@pytest.mark.parametrize("made_later", [False, True])
def test_a_moved_store_is_missed_even_after_the_policy_is_edited(write, home, made_later):
    write("gate.toml", listing("Kestrel"))
    if made_later:
        assert gate.check(FACT).ok
    gate.Memory().open("personal").add(FACT)
    assert not gate.check(FACT).ok
    (home / ".local/share/gate").rename(home / "moved")
    write("gate.toml", listing("Dunlins"))
    with pytest.raises(gate.StoreError, match=r"memory\.db: the memory store is missing; it was there before"):
        gate.check(FACT)
    (home / "moved").rename(home / ".local/share/gate")
    assert not gate.check(FACT).ok


def test_a_list_that_the_policy_stops_including_may_be_deleted(write):
    terms = write("list.txt", "Kestrel")
    write("gate.toml", 'include = ["list.txt"]')
    follower = PolicyFollower(None, pytest.fail)
    assert follower.current().policy.terms
    write("gate.toml", "version = 1")
    terms.unlink()
    assert not follower.current().policy.terms


def test_the_warning_about_no_policy_points_at_the_caller():
    with pytest.warns(UserWarning, match="no gate policy") as caught:
        gate.check("Hello")
    assert caught[0].filename == __file__


def test_fifty_policies_in_rotation_are_each_compiled_once(write):
    api._follower.__self__.clear()
    paths = [write(f"{number}.toml", listing(f"Kestrel{number}")) for number in range(50)]
    first, second = ([api.current_gate(path)._checker for path in paths] for _ in range(2))
    assert first == second
