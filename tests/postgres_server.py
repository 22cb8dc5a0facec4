"""A throwaway Postgres on loopback, and the fixtures that lend it to tests."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest

ROLE, PASSWORD = "gate_app", "quince-Pw-7431"
_IS_REQUIRED = os.environ.get("GATE_TEST_POSTGRES") == "required"  # read now: each test starts without GATE_*
_UNPRIVILEGED = "nobody"  # Postgres refuses to run as root


def programs():
    """Return the folder of the server's programs, or None."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Server:
    """Use it in a `with`. Its databases belong to an ordinary role, which needs a password."""

    def __init__(self, *, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="gate-postgres-"))  # pytest's own folders are closed to other users
        self.data, self.log = self.folder / "data", self.folder / "log"
        self._user = _UNPRIVILEGED if os.geteuid() == 0 else None
        self._durable, self._numbers = durable, count()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self):
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "admin", "-E", "UTF8", "--locale=C", "--no-sync", "--auth-host=scram-sha-256")
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\nfsync = {self._durable}\n")
            settings.write(f"unix_socket_directories = '{self.folder}'\nmax_connections = 200\n")
        self.start()
        self.admin(f"CREATE ROLE {ROLE} LOGIN PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        if self.is_running():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def is_running(self):
        return (self.data / "postmaster.pid").exists()

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.log)

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    @contextmanager
    def frozen(self):
        """Its connections stay open meanwhile, and nothing answers on them."""
        processes = [int((self.data / "postmaster.pid").read_text().split()[0])]
        processes += [pid for (pid,) in self.admin("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")]
        try:
            _signal(processes, signal.SIGSTOP)
            yield
        finally:
            _signal(processes, signal.SIGCONT)

    def new_database(self, options=""):
        """Return the URL of an empty database."""
        name = f"memory_{next(self._numbers)}"
        self.admin(f"CREATE DATABASE {name} OWNER {ROLE} {options}")
        return f"postgresql://{ROLE}:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def admin(self, statement, url="postgres"):
        """Run a statement as the superuser, in the database of a URL, and return its rows."""
        import psycopg

        place = {"host": str(self.folder), "port": self.port, "dbname": url.rpartition("/")[2]}
        with psycopg.connect(**place, user="admin", autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata", self.data, *arguments]
        done = subprocess.run(command, user=self._user, cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr


def _signal(processes, number):
    for pid in processes:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@pytest.fixture(scope="session")
def postgres_session():
    if not (programs() and find_spec("psycopg") and find_spec("psycopg_pool")):
        give_up = pytest.fail if _IS_REQUIRED else pytest.skip
        give_up("needs Postgres's initdb and the postgres extra")
    with Server() as server:
        yield server


@pytest.fixture
def postgres(postgres_session):
    """The server, which a test may stop and leave stopped."""
    yield postgres_session
    if not postgres_session.is_running():
        postgres_session.start()


@pytest.fixture
def postgres_url(postgres):
    """An empty database of this test's own."""
    url = postgres.new_database()
    yield url
    if not postgres.is_running():
        postgres.start()
    postgres.admin(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")
