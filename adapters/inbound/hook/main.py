"""`waypost hook`: one Claude Code event in, at most one answer out, and always exit code 0.

It starts afresh for every tool call of an agent, so it imports only what the event needs.
"""

import gc
import sys


def main(argv: list[str]) -> int:
    gc.disable()  # importing is most of the work, and makes nothing worth collecting
    try:
        from waypost.adapters.inbound.hook.answers import answer

        if sys.stdin.isatty():
            raise ValueError("it reads a Claude Code event from standard input; see --help")
        if reply := answer(argv, sys.stdin.buffer.read()):
            sys.stdout.buffer.write(reply + b"\n")
            sys.stdout.buffer.flush()
    except Exception as error:  # noqa: BLE001 - no failure of ours may block the user's work
        line = "".join(c if c.isprintable() else " " for c in str(error)[:1_000])
        print(f"waypost hook: {line or type(error).__name__}", file=sys.stderr, flush=True)
    finally:
        gc.enable()
    return 0
