"""A PostgreSQL server of the tests' own: installed binaries, on loopback, never as root."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "correct-horse-9"


def binaries():
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    return next((initdb.parent for initdb in on_path + debian), None)


class Postgres:
    def __init__(self, folder):
        self.data = folder / "data"
        self._folder = folder
        self._numbers = count()
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://waypost:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
            shutil.chown(folder / "password", self._user)
        self._run(
            "initdb", "--username=waypost", "--pwfile=password", "--auth=scram-sha-256",
            "--encoding=UTF8", "--no-locale", "--no-sync",
        )  # fmt: skip
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                "unix_socket_directories = ''\n"
            )

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def fresh(self):
        """The URL of a store that does not exist yet."""
        return f"{self.url}?schema=test_{next(self._numbers)}"

    def sql(self, statement, *parameters):
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *arguments):
        done = subprocess.run(
            [binaries() / program, "--pgdata=data", *arguments],
            cwd=self._folder,
            user=self._user,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running_postgres():
    # Not under pytest's own folder, which another user may not enter.
    with tempfile.TemporaryDirectory(prefix="waypost-postgres-") as folder:
        server = Postgres(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop("immediate")


@pytest.fixture(scope="session")
def postgres():
    if not binaries():
        why = "needs PostgreSQL's initdb and pg_ctl, on PATH or from Debian's postgresql package"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """A `--store` that does not exist yet, of each kind in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "store" / "events.db")
    return request.getfixturevalue("postgres").fresh()
