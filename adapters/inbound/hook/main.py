"""`waypost hook`: one event of a client in, at most one answer out, and always exit code 0.

It starts afresh for every tool call of an agent, so it imports only what the event needs.
"""

import gc
import sys
from itertools import pairwise


def main(argv: list[str]) -> int:
    gc.disable()  # importing is most of the work, and makes nothing worth collecting
    try:
        from waypost.adapters.inbound.hook.answers import answer

        if sys.stdin.isatty():
            raise ValueError("it reads a client's event from standard input; see --help")
        if reply := answer(argv, sys.stdin.buffer.read()):
            sys.stdout.buffer.write(reply + b"\n")
            sys.stdout.buffer.flush()
    except Exception as error:  # noqa: BLE001 - no failure of ours may block the user's work
        line = "".join(c if c.isprintable() else " " for c in str(error)[:1_000])
        print(f"waypost hook: {line or type(error).__name__}", file=sys.stderr, flush=True)
        _keep_for_doctor(line or type(error).__name__, argv)
    finally:
        gc.enable()
    return 0


def _keep_for_doctor(fault: str, argv: list[str]) -> None:
    from waypost.adapters.inbound.hook import faults

    if not sys.stdin.isatty():
        faults.keep(fault, dict(pairwise(argv)).get("--project"))
