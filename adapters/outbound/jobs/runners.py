"""Naming this process in the log, and telling whether one that the log names has ended."""

import os
import socket

import psutil

_OPEN: set[str] = set()
"""The runners of this process. A restarted container has the process id of the one before it."""


def new_runner() -> str:
    runner = f"{socket.gethostname()}:{os.getpid()}:{os.urandom(3).hex()}"
    _OPEN.add(runner)
    return runner


def close_runner(runner: str) -> None:
    _OPEN.discard(runner)


def is_dead(runner: str) -> bool:
    host, _, pid = runner.rpartition(":")[0].rpartition(":")
    if host != socket.gethostname() or not pid.isdecimal():
        return False
    if int(pid) == os.getpid():
        return runner not in _OPEN
    try:
        return bool(psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)
