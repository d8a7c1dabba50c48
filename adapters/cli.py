"""The entry point. Installed scripts and clients' configs name it, so it stays at this path."""

import atexit
import gc
import os
import sys

_BRIEF = ("runs", "approve", "reject", "answer")
"""These commands, like the hook, spend most of their time importing, which makes no garbage."""


def script() -> None:
    """Run as the `waypost` program, which owns its process and so can skip Python's cleanup."""
    if _is_one_of(*_BRIEF):
        gc.disable()
        try:
            main()
        except SystemExit as done:  # click has closed the store, and flushes whatever it prints
            os._exit(int(done.code or 0))
    atexit.register(gc.freeze)  # the last collections would take a fifth of a short server's time
    main()


def main() -> None:
    """Run the command in `sys.argv`. Any command but the hook ends with `SystemExit`."""
    if _is_one_of("hook"):  # it cannot afford click, and must never exit with a usage error's code
        gc.disable()
        from waypost.adapters.inbound.hook.main import main as hook

        os._exit(hook(sys.argv[2:]))
    from waypost.adapters.inbound.cli.root import waypost

    waypost(prog_name="waypost")


def _is_one_of(*commands: str) -> bool:
    return len(sys.argv) > 1 and sys.argv[1] in commands and {"-h", "--help"}.isdisjoint(sys.argv)
