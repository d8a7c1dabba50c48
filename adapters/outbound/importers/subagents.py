"""Subagents. Each is a separate run, but its edits and tests count as its session's work."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from waypost.adapters.outbound.importers.activities import MOST
from waypost.application.guidance.past import RESPOND, PastRun


def files_beside(session: Path) -> list[Path]:
    """List a session's subagent files, which Claude Code keeps in a folder named after it."""
    return sorted((session.with_suffix("") / "subagents").rglob("*.jsonl"))


def credit_parents(runs: Sequence[PastRun]) -> None:
    """Credit each subagent's activities to the last call its session made before it ended."""
    named = {run.source: run for run in runs}
    children = [run for run in runs if run.parent in named and run.parent != run.source]
    for child in sorted(children, key=lambda run: named[run.parent].parent == ""):
        parent = named[child.parent]
        before = bisect_right(parent.times, child.times[-1]) if parent.times and child.times else 0
        calls = [n for n, step in enumerate(parent.steps[: before or 1]) if step.action != RESPOND]
        if not calls:
            continue
        call = parent.steps[calls[-1]]
        done = [
            activity
            for step in child.steps
            for activity in step.does
            if activity in ("test", "unseen")
            or (activity in ("edit", "commit") and step.result == "passed")
        ]
        does = [activity for activity, _ in groupby([*call.does, *done])]
        parent.steps[calls[-1]] = replace(call, does=tuple(does[-MOST:]))
        child.steps[:] = [replace(step, does=()) for step in child.steps]
