"""The entry point. Installed scripts and clients' configs name it, so it stays at this path."""

import os
import sys


def main() -> None:
    # A hook runs on every tool call of an agent and must never exit as a usage error does.
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        from waypost.adapters.inbound.hook.main import main as hook

        os._exit(hook(sys.argv[2:]))  # all is closed and flushed, and tidying up takes 3 ms
    from waypost.adapters.inbound.cli.root import waypost

    waypost(prog_name="waypost")
