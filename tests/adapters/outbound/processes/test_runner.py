import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event

import pytest

from waypost.adapters.outbound.processes.command import Command
from waypost.adapters.outbound.processes.runner import ProcessRunner

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

FAMILY = "env -i sleep 60 & a=$!; setsid sleep 60 & echo $$ $a $! > new; mv new pids"
SERVER = """
import sys
from waypost.adapters.outbound.processes.command import Command
from waypost.adapters.outbound.processes.runner import ProcessRunner
print(ProcessRunner().run(Command(sys.argv[1], ".", float(sys.argv[2]))).timed_out)
"""


@pytest.fixture
def runner():
    with closing(ProcessRunner()) as runner:
        yield runner


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return True


def is_dead(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def family_ends(folder):
    return soon(lambda: all(map(is_dead, (folder / "pids").read_text().split())))


def test_input_environment_and_both_streams_are_kept_apart(runner, tmp_path):
    line = 'cat; echo "$CROP ${HOME-none}" >/dev/stderr; pwd -P >/dev/stderr; exit 4'
    fed = b"grain" * 100_000
    done = runner.run(Command(line, tmp_path, 30, {"CROP": "rye", "HOME": None}, fed))
    assert (done.exit_code, done.stdout.data, done.timed_out) == (4, fed, False)
    assert done.stderr.text == f"rye none\n{tmp_path.resolve()}\n"


def test_arguments_reach_no_shell_and_input_may_go_unread(runner, tmp_path):
    done = runner.run(Command(["echo", "$HOME; x"], tmp_path, 30, stdin=b"x" * 500_000))
    assert done.stdout.text == "$HOME; x\n"
    with pytest.raises(FileNotFoundError):
        runner.run(Command(["./absent"], tmp_path, 30))


def test_only_the_end_of_a_long_output_is_kept(runner, tmp_path):
    line = "head -c 3000000 /dev/zero; printf end"
    out = runner.run(Command(line, tmp_path, 30, keep_bytes=3)).stdout
    assert (out.data, out.dropped) == (b"end", 3_000_000)
    assert runner.run(Command("yes", tmp_path, 30, max_output_bytes=10_000)).overflowed


@pytest.mark.parametrize(("rest", "seconds"), [("", 30), ("; sleep 60", 1)])
def test_children_end_with_the_command_or_its_limit(runner, tmp_path, rest, seconds):
    assert runner.run(Command(FAMILY + rest, tmp_path, seconds)).timed_out == bool(rest)
    assert family_ends(tmp_path)


@pytest.mark.parametrize("closed", [False, True])
def test_a_command_is_cancelled_alone_or_by_closing(runner, tmp_path, closed):
    cancel = Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(runner.run, Command(f"{FAMILY}; sleep 60", tmp_path, 60), cancel)
        soon((tmp_path / "pids").exists)
        assert runner.run(Command("true", tmp_path, 30)).exit_code == 0
        assert not any(map(is_dead, (tmp_path / "pids").read_text().split()))
        runner.close() if closed else cancel.set()
        assert running.result().cancelled and family_ends(tmp_path)
    assert runner.run(Command("true", tmp_path, 30)).cancelled == closed


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL", "SIGSTOP"])
def test_children_end_when_the_server_dies_or_stands_still_past_the_limit(tmp_path, name):
    seconds = "1.5" if name == "SIGSTOP" else "60"
    arguments = [sys.executable, "-c", SERVER, f"{FAMILY}; sleep 60", seconds]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        soon((tmp_path / "pids").exists)
        time.sleep(0.2)
        server.send_signal(getattr(signal, name))
        try:
            assert family_ends(tmp_path)
        finally:
            server.send_signal(signal.SIGCONT)
        assert server.stdout.read() == (b"True\n" if name == "SIGSTOP" else b"")


def test_a_watcher_that_was_killed_is_replaced(runner, tmp_path):
    runner.run(Command("true", tmp_path, 30))
    first = runner._watcher._process
    os.kill(first.pid, signal.SIGKILL)
    first.wait()
    assert runner.run(Command("true", tmp_path, 30)).exit_code == 0
    assert runner._watcher._process.poll() is None
