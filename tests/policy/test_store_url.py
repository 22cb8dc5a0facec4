"""A store that is named by a URL, as far as that needs no server."""

import os
import sys
from pathlib import Path

import pytest

from gate import Gate, GateError, Memory
from gate.agents.outline import outline_for
from gate.policy.load import load_policy
from gate.policy.model import StoreLocation

PASSWORD = "hunter2"
NOT_URLS = [
    f"mysql://app:{PASSWORD}@localhost/memory",
    f"postgresql+psycopg://app:{PASSWORD}@localhost/memory",
    f"jdbc:postgresql://localhost/memory?password={PASSWORD}",
    f"postgresql:/app:{PASSWORD}@localhost/memory",  # as pathlib leaves one
    f"POSTGRESQL://app:{PASSWORD}@localhost/memory",
    f"postgresql://app:{PASSWORD}%zz@localhost/memory",
    f"postgresql://app:x@{PASSWORD}@localhost/memory",
    f"dbname=memory password={PASSWORD}",
]


@pytest.fixture
def url(tmp_path):
    """It names a socket in an empty folder."""
    return f"postgresql://app:{PASSWORD}@/memory?host={tmp_path}"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"version = 1\n{text}\n")
    return str(path)


def test_a_url_takes_the_place_of_the_default_store_and_stays_out_of_the_cache(url, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    write(home / ".config/gate/gate.toml", f"[memory]\nurl = ' {url} '")
    for _ in ("validated", "cached"):
        policy = load_policy()
        assert policy.stores == [StoreLocation(url, required=True, foreign=False)]
        assert PASSWORD not in repr(policy)
    monkeypatch.setenv("GATE_MEMORY", url)
    assert PASSWORD not in repr(outline_for([os.getcwd()], None))
    cached = [path.read_bytes() for path in (home / "cache").rglob("*.json")]
    assert any(b"retention_days" in data for data in cached)
    assert not any(PASSWORD.encode() in data for data in cached)


def test_a_url_is_required_even_beside_the_environments_store(url, monkeypatch):
    monkeypatch.setenv("GATE_MEMORY", other := url.replace("/memory", "/other"))
    policy = load_policy(write("named.toml", f"[memory]\nurl = '{url}'"))
    assert policy.stores == [StoreLocation(other, True, False), StoreLocation(url, True, False)]


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("path = 'memory.db'\nurl = '{url}'", "memory: give either"),
        ("path = '{url}'", "memory.path: this names"),
    ],
)
def test_a_url_under_the_wrong_key_is_refused(cli, url, table, problem):
    done = cli("check", "--policy", write("named.toml", f"[memory]\n{table.format(url=url)}"), stdin="Hello.")
    assert done.returncode == 2
    assert problem in done.stderr
    assert PASSWORD not in done.stderr


@pytest.mark.parametrize("written", NOT_URLS)
def test_what_is_almost_a_url_is_an_error_and_never_a_file(cli, written):
    done = cli("memory", "add", "The rent is due.", "--context", "personal", env={"GATE_MEMORY": written})
    assert done.returncode == 2
    assert "GATE_MEMORY: " in done.stderr
    assert PASSWORD not in done.stderr
    for opening in (lambda: Memory(written), lambda: Gate.from_dict({"memory": {"url": written}})):
        with pytest.raises(GateError, match="postgresql://") as caught:
            opening()
        assert PASSWORD not in str(caught.value)
    assert os.listdir() == []


@pytest.mark.parametrize("command", ["memory export", "memory import", "memory backup", "check --policy"])
def test_a_url_is_not_taken_for_the_name_of_a_file(cli, url, command):
    done = cli(*command.split(), url)
    assert done.returncode == 2
    assert "where a file is wanted" in done.stderr
    assert PASSWORD not in done.stderr
    assert os.listdir() == []


def test_a_found_policy_names_a_database_only_if_the_user_agrees(url, home, tmp_path, monkeypatch):
    write("gate.toml", "include = ['store.toml']")
    write("store.toml", f"[memory]\nurl = '{url}'")
    expected = StoreLocation(url, required=True, foreign=False)
    with pytest.raises(GateError, match=r"store\.toml: memory\.url: .* `trust`"):
        load_policy()
    assert load_policy("gate.toml").stores == [expected]
    with monkeypatch.context() as patch:
        patch.setenv("GATE_MEMORY", url)
        assert load_policy().stores == [expected]
    write(home / ".config/gate/gate.toml", f"trust = ['{tmp_path}']")
    assert load_policy().stores == [expected]


def test_without_the_extra_a_url_is_an_error_that_says_what_to_install(url, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    for use in (lambda: Memory(url), lambda: Gate.from_dict({"memory": {"url": url}}).check("Hello.")):
        with pytest.raises(GateError, match=r'^postgresql:///memory: .*pip install "presend-gate\[postgres\]"'):
            use()
