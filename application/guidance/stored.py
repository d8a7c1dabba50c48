"""What the log already has of an imported run."""

from datetime import datetime
from typing import NamedTuple

import msgspec

from waypost.application.workspace import Workspace
from waypost.domain.core.events import ActionClosed
from waypost.domain.guided.commands import Import
from waypost.domain.guided.state import GuidedRun

READERS = 2
"""The version of the importers, which each import records."""


class Step(NamedTuple):
    tool: str
    key: str
    at: datetime


class Stored(NamedTuple):
    run: GuidedRun
    version: int
    hash: str
    steps: list[Step]
    marks: frozenset[object]
    """Each step's key or, where it has none, its time and tool."""
    is_of_first_readers: bool


class _Call(msgspec.Struct):
    command: str = ""


def load(workspace: Workspace, run_id: str) -> Stored | None:
    if not workspace.runs.exists(run_id):
        return None
    aggregate, records = workspace.runs.history(run_id)
    steps, keys, is_old = [], iter(list[str]()), False
    for record in records:
        if record.call and msgspec.json.decode(record.call, type=_Call).command == "import":
            command = msgspec.json.decode(record.call, type=Import)
            keys = iter([step.key for step in command.steps])
            is_old |= command.readers < READERS
        if isinstance(closed := record.event, ActionClosed):
            steps.append(Step(closed.tool or closed.step, next(keys, ""), record.at))
    marks = frozenset(step.key or (step.at, step.tool) for step in steps)
    return Stored(aggregate.state, aggregate.version, aggregate.hash, steps, marks, is_old)
