"""Work outside any process, recorded as one run for each session and one step for each tool
call."""

from contextlib import suppress

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.eventstore.ports import Conflict
from waypost.application.eventstore.run_ids import derived_id
from waypost.application.hooks.appending import append
from waypost.application.workspace import Workspace
from waypost.domain import registry
from waypost.domain.core.events import ActionClosed
from waypost.domain.core.observations import EVERYDAY, ToolUse, everyday_step
from waypost.domain.core.vocabulary import DEPTH, Mode, as_context

_TAIL = 4 * DEPTH
"""Enough events to hold the steps that priors look back on, at three events a step."""


def record(workspace: Workspace, caller: Caller, session: str, use: ToolUse) -> None:
    """Record a tool call. A subagent has its own run, as its calls interleave with its parent's."""
    run_id = derived_id(workspace.log.store_id, EVERYDAY, session, use.subagent)
    while True:
        with suppress(Conflict):
            rows = workspace.log.select_events(run_id, desc=True, limit=_TAIL)
            if not rows:
                return _start(workspace, caller, run_id, session, use)
            tail = [codec.decode(row).event for row in reversed(rows)]
            done = [as_context(e.step, e.result) for e in tail if isinstance(e, ActionClosed)]
            events = everyday_step(use, tuple(done[-DEPTH:]))
            return append(workspace, caller, run_id, rows[0].originator_version, use, events)


def _start(workspace: Workspace, caller: Caller, run_id: str, session: str, use: ToolUse) -> None:
    from waypost.domain.guided.catalog import Catalog

    catalog = Catalog(kind="catalog", name=EVERYDAY, description="Tool calls outside any process.")
    task = f"Session {session}" + (use.subagent and f", subagent {use.subagent}")
    events = [registry.start(catalog, Mode.OBSERVE, task), *everyday_step(use, None)]
    definition = workspace.pinned.draft_unless_stored(catalog, workspace.clock(), caller)
    append(workspace, caller, run_id, 0, use, events, definition)
