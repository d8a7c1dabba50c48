"""Ending a command with all that it started, on POSIX.

Run as a program, this is the watcher: it ends the commands of a server that has died or is stuck.
It imports only the standard library, so it starts quickly.
"""

import os
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep

Processes = set[tuple[str, int]]
"""Entries of /proc by name and inode. A process id that is used again has a new inode."""

_EXEC_TRIES = 50


def processes() -> Processes:
    if sys.platform != "linux":
        return set()
    with os.scandir("/proc") as entries:
        return {(entry.name, entry.inode()) for entry in entries if entry.name.isdigit()}


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def kill_marked(marker: str, older: Processes) -> None:
    """Kill the newer processes whose environment has a variable that begins with `marker`.

    One may fork while it is looked at, so the sweep is repeated until it finds none.
    """
    wanted, seen, again = b"\0" + marker.encode(), older, True
    while again:
        new, again = processes() - seen, False
        seen = seen | new
        for pid, _ in new:
            try:
                if wanted in b"\0" + _environment(pid):
                    again = True
                    os.kill(int(pid), signal.SIGKILL)
            except (FileNotFoundError, ProcessLookupError):
                again = True
            except PermissionError:
                continue


def _environment(pid: str) -> bytes:
    """Read a process's environment, retrying since it is briefly empty during an `exec`."""
    is_running = True
    for _ in range(_EXEC_TRIES):
        if (found := Path(f"/proc/{pid}/environ").read_bytes()) or not is_running:
            return found
        state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0]
        is_running = state in (b"R", b"D")
        sleep(0.001 * is_running)
    return b""


def watch(variable: str) -> None:
    """Read `NAME LEADER SECONDS` when a command starts and `NAME` when it is over."""
    older, unread = processes(), b""
    running: dict[str, tuple[int, float]] = {}
    os.write(1, b"ready")
    while True:
        soonest = min((deadline for _, deadline in running.values()), default=monotonic() + 3600)
        if select.select([0], [], [], min(3600, max(0, soonest - monotonic())))[0]:
            if not (chunk := os.read(0, 65_536)):
                break
            *lines, unread = (unread + chunk).split(b"\n")
            for name, *started in (line.decode().split() for line in lines):
                if started:
                    running[name] = int(started[0]), monotonic() + float(started[1])
                else:
                    running.pop(name, None)
            continue
        for name, (leader, deadline) in list(running.items()):
            if deadline <= monotonic():
                del running[name]
                kill_group(leader)
                kill_marked(f"{variable}={name}", older)
    for leader, _ in running.values():
        kill_group(leader)
    kill_marked(f"{variable}=", older)


if __name__ == "__main__":
    watch(sys.argv[1])
