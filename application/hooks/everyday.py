"""Work outside any process, kept as one run a session with a step for each tool call.

Nothing says when a session is over, so the run is finished after every step and reopened for the
next, as an imported run is when its source grows. It is thus never among the open runs, where
`get_status` would tell an agent to go on with it.
"""

from contextlib import suppress

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.hooks.observations import ToolUse, append
from waypost.application.ports import Conflict
from waypost.application.workspace import Workspace
from waypost.domain.core.events import ActionClosed, Event, RunFinished, RunReopened
from waypost.domain.core.run import Run
from waypost.domain.core.vocabulary import Mode, Result, as_context
from waypost.projections.priors.backoff import DEPTH

NAME = "everyday"
_TAIL = 4 * DEPTH
"""Enough events to hold the steps that priors look back on, at three events a step."""


def record(workspace: Workspace, caller: Caller, session: str, use: ToolUse) -> None:
    """A subagent has a run of its own, since its calls interleave with its parent's."""
    run_id = workspace.runs.id_for(NAME, session, use.subagent)
    result: Result = "failed" if use.failed else "passed"
    step = ActionClosed(
        use.tool, result, "observed", use.detail, duration_ms=use.duration_ms, tool=use.tool
    )
    while last := workspace.log.last(run_id):
        version = last[2]
        tail = [codec.decode(row).event for row in workspace.log.stream(run_id, version - _TAIL)]
        done = [as_context(e.step, e.result) for e in tail if isinstance(e, ActionClosed)]
        events = [RunReopened(NAME, tuple(done[-DEPTH:])), step, RunFinished(None)]
        with suppress(Conflict):
            return append(workspace, caller, run_id, version, use, events)
    from waypost.domain.guided.catalog import Catalog

    def first_step(run: Run, _: ToolUse) -> list[Event]:
        return [] if run.finished else [step, RunFinished(None)]

    catalog = Catalog(kind="catalog", name=NAME, description="Tool calls outside any process.")
    task = f"Session {session}" + (use.subagent and f", subagent {use.subagent}")
    update = workspace.runs.start(
        catalog, use, caller, mode=Mode.OBSERVE, task=task, run_id=run_id, decide=first_step
    )
    if not update.events:  # a parallel call started the run first
        record(workspace, caller, session, use)
    return None
