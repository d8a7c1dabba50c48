"""A step's output, which later steps can read."""

from contextlib import suppress

import msgspec

from waypost.domain.core.vocabulary import Result
from waypost.domain.expressions.schemas import Misfit, fit
from waypost.domain.expressions.tree import Json
from waypost.domain.expressions.values import ExpressionError, from_json
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Ending, Work, has
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Step


def accepted(run: Workflow, step: Step, output: Json, result: Result = "passed") -> Json:
    """Validate an output. A failed step's need not match its schema. Raises `Misfit`."""
    limit = run.setting.max_output_bytes
    if output is not None and len(msgspec.json.encode(output)) > limit + 2:
        raise Misfit(f"it is past the limit 'output_bytes' of {limit:,}")
    return fit(output, True if step.returns is None or result == "failed" else step.returns)


def parsed(step: Step, stdout: str) -> Json:
    """What a command printed, read as JSON where `returns` asks for that. Raises `Misfit`."""
    if step.returns is None:
        return stdout
    with suppress(ExpressionError, Misfit):
        if not isinstance(value := from_json(stdout), str):
            return fit(value, step.returns)
    return fit(stdout, step.returns)


def or_note(step: Step, output: Json, note: str) -> Json:
    """Return the output, or the note for an agent's step that declares no output."""
    return note if output is None and step.action is None and step.returns is None else output


def group_output(run: Workflow, group: Instance) -> Json:
    """Return a loop's list of item outputs, or the output of a group's last step that ran."""
    ended = run.scopes[group.key].ended
    endings = [run.endings[c.key] if has(ended, c.slot) else None for c in run.children(group)]
    if group.is_loop:
        return [e.output if e and e.result == "passed" else None for e in endings]
    ran = (e for e in reversed(endings) if e and e.result != "skipped" and not e.instance.step.ends)
    return next((ending.output for ending in ran), None)


def as_ending(run: Workflow, instance: Instance, work: Work) -> Ending:
    """How a step would end, for its own conditions and checks to read."""
    if instance.is_leaf:
        output = or_note(instance.step, work.output, work.note)
    else:
        output = group_output(run, instance) if instance.key in run.scopes else None
    return Ending(instance, work.result, work.note, output, work.exit_code)
