"""Adding what a hook saw to the end of a run.

Each hook is a new process, and `Runs` would replay the whole run in each. No rule of an aggregate
decides these events, so all that they need of the run is its last hash.
"""

from collections.abc import Sequence
from itertools import repeat

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.eventstore.batch import Batch
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import Event
from waypost.domain.core.run import Command


class Join(Command, frozen=True, tag="join"):
    session: str


class ToolUse(Command, frozen=True, tag="tool_use"):
    tool: str
    failed: bool = False
    duration_ms: float | None = None
    detail: str = ""
    subagent: str = ""


def append(
    workspace: Workspace,
    caller: Caller,
    run_id: str,
    after: int,
    command: Command,
    events: Sequence[Event],
) -> None:
    """Raises `Conflict` if the run no longer ends at version `after`."""
    stored = workspace.log.stream(run_id, after - 1, 1)
    if not stored or stored[0][2] != after:
        raise DamagedRun(run_id, after, "the event is missing")
    batch, timed = Batch(caller.actor, caller.channel), zip(repeat(workspace.clock()), events)
    batch.add(run_id, after, codec.stored_hash(stored[0]), timed, command)
    workspace.notice(batch.commit(workspace.log))
