import os
import signal
import subprocess
import sys

import pytest

from waypost.adapters.files import replacing, write_atomically

WRITER = """
import sys, time
from pathlib import Path
from waypost.adapters.files import replacing
from waypost.adapters.inbound.cli.stopping import unwinding_on_signals
with unwinding_on_signals(), replacing(Path(sys.argv[1])) as draft:
    draft.write_text("half")
    Path(f"{draft}-wal").touch()
    print(flush=True)
    time.sleep(60)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and modes")


def stopped_while_writing(path, how):
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        writer.send_signal(how)


@posix
def test_what_a_killed_writer_left_is_ignored_by_git_and_removed_by_the_next(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    stopped_while_writing(tmp_path / "monday.db", signal.SIGKILL)
    assert len(list(tmp_path.iterdir())) == 2
    assert subprocess.check_output(["git", "status", "--short"], cwd=tmp_path) == b""
    write_atomically(tmp_path / "tuesday.db", b"whole")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".git", "tuesday.db"]


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_writer_that_is_told_to_stop_leaves_only_the_old_file(tmp_path, name):
    (tmp_path / "file").write_text("old")
    stopped_while_writing(tmp_path / "file", signal.Signals[name])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_the_draft_of_a_living_writer_is_left_to_it(tmp_path):
    with replacing(tmp_path / "file") as draft:
        draft.write_text("slow")
        write_atomically(tmp_path / "file", b"quick")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "slow"}


@posix
def test_the_draft_of_a_private_file_is_private(tmp_path):
    (tmp_path / "file").touch(0o600)
    with replacing(tmp_path / "file") as draft:
        draft.write_text("secret")
        assert draft.stat().st_mode & 0o077 == 0
