"""The mark that the driver puts in an agent's environment, and that all its children inherit."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

RUN = "WAYPOST_DRIVEN"
"""The id of the run that the agent is working on."""

PROJECT = "WAYPOST_DRIVEN_PROJECT"
"""The driver's project. A worktree has a `.waypost/` of its own, which holds no store."""

OBSERVED = "WAYPOST_DRIVEN_OBSERVED"
"""Set if the driver sees the agent's tool calls, so that a hook does not record them again."""

STEP = "WAYPOST_STEP"


def own() -> str:
    return os.environ.get(RUN, "")


def inherited() -> Mapping[str, str]:
    """The environment of the nearest marked ancestor. Codex passes few variables to a server."""
    with suppress(OSError):
        return next((found for found in _ancestors() if found.get(RUN)), {})
    return {}


def _ancestors() -> Iterator[Mapping[str, str]]:
    if sys.platform == "linux":  # importing psutil would slow the start of every command
        pid = os.getppid()
        while pid > 1:
            with Path(f"/proc/{pid}/environ").open("rb") as file:
                pairs = (os.fsdecode(each).partition("=") for each in file.read().split(b"\0"))
            yield {name: value for name, _, value in pairs}
            with Path(f"/proc/{pid}/stat").open("rb") as file:
                pid = int(file.read().rpartition(b")")[2].split()[1])
    else:
        import psutil

        with suppress(psutil.Error):
            yield from (parent.environ() for parent in psutil.Process().parents())
