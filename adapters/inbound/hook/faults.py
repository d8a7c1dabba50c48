"""The hook's last fault, kept for `waypost doctor`, since no client shows a hook's stderr."""

import os
from contextlib import suppress
from pathlib import Path

from waypost.adapters.settings import HOME, find_project

FILE = f"{HOME}/events.db.hook-fault"
"""Named so that every `.waypost/.gitignore` covers it."""


def keep(fault: str, project: str | None) -> None:
    """Save a fault for `doctor`. Outside a project there is no folder for it, so it is dropped."""
    with suppress(OSError, ValueError):
        start = Path(project or os.environ.get("CLAUDE_PROJECT_DIR") or ".")
        (find_project(start) / FILE).write_text(fault, "utf-8")
