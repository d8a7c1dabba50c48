"""Firing the timers that are due. The rules have no clock, so a command tells them."""

from waypost.application.caller import Caller
from waypost.application.workspace import Workspace
from waypost.domain.workflow.commands import Expire
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.state import Workflow
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.timers import due_by

MAX_RUNS_AT_ONCE = 1_000


def fire(workspace: Workspace, run_id: str, caller: Caller) -> bool:
    """Fire a run's due timers in the order of their times, and say whether there were any."""
    process = workspace.runs.definition_of(run_id)
    if caller.read_only or not isinstance(process, Process) or not process.has_timers:
        return False
    # Read the run first. A timer that is reset after this has a later time or a new number.
    run: Workflow = workspace.runs.current(run_id).run
    if run.finished or not run.timers:
        return False
    now = workspace.clock().timestamp()

    def due(overview: Overview) -> list[tuple[float, str]]:
        timers = overview.timers.get(run_id)
        return sorted((at, key) for key, at in (timers.due if timers else {}).items() if at <= now)

    numbers = [run.timers[key][0] for _, key in workspace.overview.read(due) if key in run.timers]
    for number in numbers:
        workspace.runs.execute(run_id, Expire(number), caller)
    return bool(numbers)


def runs_due(workspace: Workspace) -> list[str]:
    overview = workspace.overview
    overview.read(lambda _: None)
    due = overview.highest(lambda o: o.timers, *due_by(workspace.clock()), MAX_RUNS_AT_ONCE)
    return [timers.run_id for timers in due]
