import pytest

from gate.errors import UsageError
from gate.system.locations import meant_as_url, shown, valid_url


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql://app:hunter2@db.example:5433/memory", "postgresql://db.example:5433/memory"),
        ("postgres://app:hun%40ter%2F2@db.example/memory?sslmode=require", "postgres://db.example/memory"),
        ("postgresql://app:hun:ter#2!@[::1]:5432,db.example/memory", "postgresql://[::1]:5432,db.example/memory"),
        ("postgresql://db.example/memory?password=hunter2", "postgresql://db.example/memory"),
        ("postgresql://db.example?%70assword=hunter2&sslpassword=hunter2", "postgresql://db.example"),
        ("postgresql:///memory?host=/run/postgresql", "postgresql:///memory"),
        ("postgresql://%2Frun%2Fpostgresql/memory", "postgresql://%2Frun%2Fpostgresql/memory"),
    ],
)
def test_a_url_is_shown_as_its_host_and_database(url, expected):
    assert meant_as_url(url)
    assert valid_url(url) == url
    assert shown(url) == shown(expected) == expected


@pytest.mark.parametrize(
    "written",
    [
        "postgresql://app:x@hunter2@db.example/memory",
        "postgresql://app:12/hunter2@db.example/memory",
        "postgresql://app:12?hunter2@db.example/memory",
        "postgresql://app:hunter2/memory",
        "postgresql://app:hunter2 x@db.example/memory",
        "postgresql://db.example/memory?password=x@hunter2",
        "postgresql://db.example/memory&password=hunter2",
        "postgresql://[::1/memory?password=hunter2",
    ],
)
def test_a_malformed_url_is_refused_and_not_shown(written):
    with pytest.raises(UsageError, match="malformed"):
        valid_url(written)
    assert shown(written) == "postgresql://..."


@pytest.mark.parametrize("path", ["memory.db", "postgres/memory.db", "/srv/host=a/memory.db", "C:\\gate\\memory.db"])
def test_a_path_stays_a_path(path):
    assert not meant_as_url(path)
    assert shown(path) == path
