"""Driving a workflow by naming steps, where fetching one and closing it are separate calls."""

from functools import reduce

from waypost.domain.core.errors import Departure, NotFound, Refused
from waypost.domain.core.events import ActionClosed, ActionOpened, Event, RunFinished
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.commands import Adopt, Close, Fetch
from waypost.domain.workflow.events import InstructionsFetched, ProjectConfirmed
from waypost.domain.workflow.evolve import evolve
from waypost.domain.workflow.flow.decision import Decision
from waypost.domain.workflow.moves.by_position import go_back, jump
from waypost.domain.workflow.moves.taking import go_on, submit
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.progress import Work, has
from waypost.domain.workflow.state import Workflow


def fetch(run: Workflow, command: Fetch) -> list[Event]:
    if run.finished:
        return []
    if run.visit.capped:
        events = go_on(Decision(run))
    elif (target := _target(run, command)) < run.position:
        events = go_back(Decision(run), run.visit, target)
    else:
        events = jump(Decision(run, command.waived), target)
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
    visit, action = run.visit, run.current_step.bare_name
    if visit.capped:
        return go_on(Decision(run))
    if run.unconfirmed:
        raise Refused(
            "Action requires confirmation",
            f"Action '{action}' requires confirmation. "
            "Call the action tool with confirmation parameters first.",
            current_action=action,
        )
    if run.mode is Mode.ENFORCE and not visit.fetched:
        raise Departure(
            "Action not complete",
            f"The instructions for '{action}' were never fetched. "
            "Call the action tool and do the work before closing it.",
            attempted=f"close {run.current_step.name}",
            allowed=[run.current_step.name],
        )
    decision = Decision(run)
    submit(decision, visit, Work(command.result, command.note), visit.fetched)
    decision.waived = () if decision.feedback else command.waived
    return go_on(decision)


def adopt(run: Workflow, command: Adopt) -> list[Event]:
    """Import another tool's progress, as far as the first gate or enforced check."""
    if run.step or run.position or run.finished:
        return []
    process, enforced = run.definition, run.mode is Mode.ENFORCE
    guarded = {
        node.slot
        for node in process.root.children
        if run.is_gate(node) or (enforced and node.holds_required_check)
    }
    position = min({process.positions.get(command.current, len(process.steps)), *guarded})
    history: list[Event] = [
        ActionClosed(step, "passed", "claimed")
        for step in dict.fromkeys(command.done)
        if process.positions[step] not in guarded
    ]
    if any(process.nodes[step].step.needs_confirmation for step in command.done):
        history.append(ProjectConfirmed())
    if position == len(process.steps):
        return [*history, RunFinished(None)]
    step = process.steps[position]
    return [*history, ActionOpened(step.name, run.lacks(step))]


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
