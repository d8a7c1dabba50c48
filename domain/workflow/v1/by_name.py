"""Driving a workflow by naming steps, where fetching one and closing it are separate calls."""

from functools import reduce

from waypost.domain.core.errors import Departure, NotFound, Refused
from waypost.domain.core.events import Event
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.commands import Close, Fetch
from waypost.domain.workflow.events import InstructionsFetched, ProjectConfirmed
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.progress import has
from waypost.domain.workflow.v1.closing import after_cap, conclude, go_back
from waypost.domain.workflow.v1.moves import forward
from waypost.domain.workflow.v1.state import Workflow, evolve


def fetch(run: Workflow, command: Fetch) -> list[Event]:
    if run.finished:
        return []
    events = after_cap(run) if run.visit.capped else _go(run, _target(run, command), command)
    run = reduce(evolve, events, run)
    if run.step is None:
        return events
    if run.unconfirmed:
        if not command.confirm:
            return events
        events.append(ProjectConfirmed())
    return events if run.visit.fetched else [*events, InstructionsFetched(run.step)]


def close(run: Workflow, command: Close) -> list[Event]:
    if run.finished or (command.step and _closed_already(run, command.step)):
        return []
    if run.visit.capped:
        return after_cap(run)
    action = run.current_step.bare_name
    if run.unconfirmed:
        raise Refused(
            "Action requires confirmation",
            f"Action '{action}' requires confirmation. "
            "Call the action tool with confirmation parameters first.",
            current_action=action,
        )
    if run.mode is Mode.ENFORCE and not run.visit.fetched:
        raise Departure(
            "Action not complete",
            f"The instructions for '{action}' were never fetched. "
            "Call the action tool and do the work before closing it.",
            attempted=f"close {run.current_step.name}",
            allowed=[run.current_step.name],
        )
    return conclude(
        run, run.position + 1, command.result, command.note, command.waived, run.visit.fetched
    )


def _go(run: Workflow, target: int, command: Fetch) -> list[Event]:
    if target < run.position:
        return go_back(run, target)
    return forward(run, target, command.waived)


def _target(run: Workflow, command: Fetch) -> int:
    process = run.definition
    if command.step in process.positions:
        return process.positions[command.step]
    if not command.step and not command.stage:
        return run.position
    if command.step or command.stage not in process.spans:
        raise _unknown(process, command.step or command.stage)
    span = process.spans[command.stage]
    if run.position in span:
        return run.position
    return next((n for n in span if not has(run.closed, n)), span.start)


def _unknown(process: Process, name: str) -> NotFound:
    span = process.spans.get(name.rpartition(".")[0])
    near = [process.steps[n].name for n in span] if span else process.positions
    return NotFound(
        "Unknown action",
        f"This run of '{process.name}' has no '{name}'. It has: {', '.join(near)}. "
        "Edits to the bot apply from its next run.",
    )


def _closed_already(run: Workflow, name: str) -> bool:
    """Whether a close is a retry. That is not obvious, since a bare name can recur in the next
    stage."""
    steps = run.definition.steps
    named = [n for n, step in enumerate(steps) if name in (step.name, step.bare_name)]
    if run.position in named:
        last_closed = run.closed.bit_length() - 1
        return last_closed in named and last_closed != run.position and not run.visit.fetched
    if any(has(run.closed, n) or steps[n].name in run.failures for n in named):
        return True
    raise Refused(
        "Not the current action",
        f"'{name}' is not the current action and has not been closed. "
        f"The current action is '{run.current_step.name}'.",
        current_action=run.current_step.bare_name,
    )
