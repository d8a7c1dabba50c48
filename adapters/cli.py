"""The entry point. Installed scripts and clients' configs name it, so it stays at this path."""

import atexit
import gc
import os
import sys

_BRIEF = ("hook", "runs", "approve", "reject", "answer")
"""These commands spend most of their time importing, which makes no garbage. They run without
the collector, and skip the interpreter's cleanup when they exit."""


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    if name not in _BRIEF or {"-h", "--help"}.intersection(sys.argv):
        return _command_line()
    if name != "hook" and sys.stdout is not sys.__stdout__:
        return _command_line()  # a program that captures the output must outlive the command
    gc.disable()
    if name == "hook":  # it cannot afford click, and must never exit with a usage error's code
        from waypost.adapters.inbound.hook.main import main as hook

        os._exit(hook(sys.argv[2:]))
    try:
        _command_line()
    except SystemExit as done:  # click has closed the store, and flushes whatever it prints
        os._exit(int(done.code or 0))


def _command_line() -> None:
    from waypost.adapters.inbound.cli.root import waypost

    atexit.register(gc.freeze)  # the last collections would take a fifth of a short server's time
    waypost(prog_name="waypost")
