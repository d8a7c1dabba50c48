"""The entry point. Installed scripts and clients' configs name it, so it stays at this path."""

import os
import sys


def main() -> None:
    # A hook runs on every tool call of an agent and must never exit with a usage error's code.
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        from waypost.adapters.inbound.hook.main import main as hook

        # everything is closed and flushed, and a normal exit takes 3 ms
        os._exit(hook(sys.argv[2:]))
    from waypost.adapters.inbound.cli.root import waypost

    waypost(prog_name="waypost")
