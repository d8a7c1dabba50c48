"""The commands that only a driver sends: where the work is, what its agent did, what it
releases."""

from waypost.domain.core.events import Event, ModelFailed, Paid, RunPaused, ToolObserved
from waypost.domain.workflow import commands
from waypost.domain.workflow.events import (
    DriverJoined,
    DriverLeft,
    RunMoved,
    StepReady,
    WorktreeOpened,
)
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.jobs import has_job
from waypost.domain.workflow.isolation import lacking_worktree
from waypost.domain.workflow.moves.taking import done
from waypost.domain.workflow.state import Workflow


def take_over(decision: Decision, command: commands.TakeOver) -> list[Event]:
    if decision.run.finished:
        return []
    decision.record(DriverJoined(command.driver))
    held = (lead.number,) if (lead := decision.run.held) else ()
    return release(decision, commands.Release(held, "`waypost run` took the run over"))


def observe(decision: Decision, use: commands.Observe) -> list[Event]:
    visit = decision.run.numbered(use.visit)
    if visit is None or not visit.turn or visit.submitted:
        return []
    name, key = visit.instance.step.name, decision.key(visit.instance)
    return [ToolObserved(name, use.tool, use.failed, use.detail, "" if key == name else key)]


def release(decision: Decision, command: commands.Release) -> list[Event]:
    """Release visits. A step's time limit stops, and restarts when someone takes the step again."""
    for number in command.visits:
        if (visit := decision.run.numbered(number)) is None:
            continue
        instance = visit.instance
        if visit.turn and not visit.submitted:
            decision.withdraw(instance, command.reason)
            if decision.run.is_halted(instance.parent):
                decision.then(Task.WAKE, instance.parent)
            else:
                name, key = instance.step.name, decision.key(instance)
                decision.record(StepReady(name, key, visit.feedback))
        elif has_job(visit):
            decision.end_timers(instance)
            if command.pause and not visit.paused:
                decision.record(RunPaused(command.reason, instance.step.name, instance.key))
    return done(decision)


def write_off(command: commands.WriteOff) -> list[Event]:
    return [ModelFailed(command.reason, Paid(command.step, command.cost))]


def isolate(run: Workflow, command: commands.Isolate) -> list[Event]:
    """Record an instance's worktree. If two drivers prepared one, the first wins."""
    for visit in run.visits():
        if (unit := lacking_worktree(run, visit.instance)) and unit.key == command.instance:
            made = command.name, command.folder, command.found
            return [WorktreeOpened(unit.step.name, unit.key, *made)]
    return []


def move(run: Workflow, command: commands.Move) -> list[Event]:
    is_there = run.moved and (run.folder, run.branch) == (command.folder, command.branch)
    if run.finished or (is_there and command.branch):
        return []
    return [RunMoved(command.folder, command.run_dir, command.found, command.branch)]


def leave_off(run: Workflow, command: commands.LeaveOff) -> list[Event]:
    return [] if run.finished else [DriverLeft(command.driver, command.reason, run.code_now())]
