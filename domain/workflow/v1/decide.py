"""Version 1's `decide`: it turns a command into events."""

from functools import reduce

from msgspec.structs import replace

from waypost.domain.core import run as core
from waypost.domain.core.errors import Departure, Refused
from waypost.domain.core.events import ActionClosed, Event
from waypost.domain.core.vocabulary import END
from waypost.domain.workflow import commands
from waypost.domain.workflow.events import ContextDeclared, PlanSet, ProjectConfirmed
from waypost.domain.workflow.progress import has
from waypost.domain.workflow.v1.by_name import close, fetch
from waypost.domain.workflow.v1.closing import after_cap, answer, conclude, go_back, record_check
from waypost.domain.workflow.v1.moves import arrive, forward, skipped_by_caller, travel
from waypost.domain.workflow.v1.skipping import skip_by_rule
from waypost.domain.workflow.v1.state import Workflow, evolve


def decide(run: Workflow, command: commands.WorkflowCommand) -> list[Event]:
    match command:
        case commands.Advance():
            return advance(run, command)
        case commands.Select(context, servers, strict):
            plan = [PlanSet(strict, servers)] if strict or servers is not None else []
            return [*plan, *_declare(run, context)]
        case commands.Skip(reason):
            return skip(run, reason)
        case commands.Fetch():
            return fetch(run, command)
        case commands.Close():
            return close(run, command)
        case commands.Adopt(done, current):
            return adopt(run, done, current)
        case commands.RecordCheck():
            return record_check(run, command)
        case commands.Answer():
            return answer(run, command)
        case core.Finish():
            return finish(run, command)
    raise Refused(
        "Run is older",
        "This run began under an earlier waypost, whose rules have no claims or retries. "
        "Finish it with get_next_step, or start a new one.",
    )


def advance(run: Workflow, command: commands.Advance) -> list[Event]:
    if run.finished:
        return []
    declared = _declare(run, command.context)
    return declared + _move(reduce(evolve, declared, run), command)


def skip(run: Workflow, reason: str) -> list[Event]:
    """Skip the current step, or else the next one, and open the one after."""
    core.require_open(run)
    if run.visit.capped:
        raise _gate_holds(run, f"skip {run.current_step.name}")
    before, at = travel(run, 0, reason)
    if at.position == len(run.definition.steps):
        return [*before, arrive(at)]
    step = at.current_step
    if at.is_gate(at.position):
        raise _gate_holds(at, f"skip {step.name}")
    passed, there = travel(at, at.position + 1, reason)
    landing = run.definition.name_at(there.position)
    skipped_by_caller(run, passed, landing)
    verdict = core.judge(run, (step.name,), landing) if step.required else []
    return [*before, *passed, *verdict, arrive(there)]


def finish(run: Workflow, command: core.Finish) -> list[Event]:
    """End the run. Declaring success skips the remaining steps, under the usual rules for skips."""
    process = run.definition
    if command.outcome != "success":
        return core.finish(run, command)
    passed, there = travel(run, len(process.steps), "Finished early")
    if there.position < len(process.steps) or run.visit.capped:
        raise _gate_holds(run if run.visit.capped else there, END)
    left = skipped_by_caller(run, passed, END)
    required = any(process.steps[process.positions[name]].required for name in left)
    verdict = core.judge(run, (left[0],), END) if required else []
    return [*passed, *verdict, *core.finish(run, command)]


def adopt(run: Workflow, done: tuple[str, ...], current: str) -> list[Event]:
    """Import another tool's progress, as far as the first gate, which a file cannot approve."""
    if run.step or run.position or run.finished:
        return []
    process = run.definition
    claimed = process.positions.get(current, len(process.steps))
    position = next((n for n in range(claimed) if run.is_gate(n)), claimed)
    history: list[Event] = [
        ActionClosed(step, "passed", "claimed")
        for step in dict.fromkeys(done)
        if not run.is_gate(process.positions[step])
    ]
    if any(process.steps[process.positions[step]].needs_confirmation for step in done):
        history.append(ProjectConfirmed())
    return [*history, arrive(replace(run, position=position))]


def _move(run: Workflow, command: commands.Advance) -> list[Event]:
    target = command.position
    if run.visit.capped:
        return after_cap(run)
    if run.step is None:
        return forward(run, target)
    if target - 1 == run.routed_from != run.position:
        return []  # a retry of the call that failed a step must not jump over that step
    if target > run.position:
        return conclude(run, target, command.result, command.note)
    earlier = range(target, run.position)
    landing = next(
        (n for n in earlier if has(run.closed, n) or not skip_by_rule(run, n)), run.position
    )
    if landing == run.position:
        return []
    route = run.route
    if command.result == "failed" and route and route.goto == run.definition.name_at(landing):
        return conclude(run, target, "failed", command.note)
    return go_back(run, landing)


def _declare(run: Workflow, context: tuple[str, ...]) -> list[Event]:
    if not context or run.context.issuperset(context):
        return []
    return [ContextDeclared(tuple(n for n in dict.fromkeys(context) if n not in run.context))]


def _gate_holds(run: Workflow, attempted: str) -> Refused:
    step = run.current_step.name
    if run.finished:
        remedy = "The run ended without it, so it cannot be a success."
    elif run.waiting:
        remedy = "Ask the person to run `waypost approve`, then close the step."
    elif run.visit.approval:
        remedy = "The person has answered, so close the step first."
    else:
        remedy = "Do the step and close it, then ask the person to run `waypost approve`."
    return Departure(
        "Approval required",
        f"'{step}' needs a person's approval and cannot be passed over. {remedy}",
        attempted=attempted,
        allowed=[step],
    )
