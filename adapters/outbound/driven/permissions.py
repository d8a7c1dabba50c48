"""Deciding whether to allow a tool call that an agent asks to make."""

import os
from collections.abc import Iterable
from pathlib import Path

from waypost.application.driving.agents import Assignment

WRITES = ("edit", "delete", "move")
READS = ("read", "search", "think")
"""ACP's kinds of tool. Any other kind, such as an MCP server's, counts as a command."""


def objection(assignment: Assignment, kind: str, paths: Iterable[str]) -> str:
    """Return why the call is not allowed, or an empty string if it is."""
    if kind == "switch_mode":
        return "a driven agent stays in its mode"
    if kind in WRITES and assignment.read_only:
        return "the step is read_only"
    if not (assignment.may_edit if kind in WRITES else kind in READS or assignment.may_run):
        return f"the setting permissions is '{assignment.permissions}'"
    if assignment.may_run and kind not in WRITES:  # a command could reach those paths anyway
        return ""
    outside = next((path for path in paths if not _is_inside(assignment, path)), None)
    return "" if outside is None else f"{outside} is outside the work folder"


def _is_inside(assignment: Assignment, path: str) -> bool:
    if "\0" in path:
        return False
    real = Path(os.path.realpath(Path(assignment.folder, path)))
    folders = (assignment.folder, assignment.run_dir)
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)
