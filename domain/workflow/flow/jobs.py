"""The commands and checks that waypost must run for a run, with their values filled in."""

from contextlib import suppress

from msgspec import Struct

from waypost.domain.expressions.evaluate import ExpressionError, render
from waypost.domain.expressions.tree import Expression
from waypost.domain.workflow.flow.conditions import Fault
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.outputs import as_ending
from waypost.domain.workflow.process import OutcomeCheck
from waypost.domain.workflow.progress import Ending, Visit
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import RunCommand, Verify

_LITERAL = str.maketrans({"*": "[*]", "?": "[?]", "[": "[[]"})
_WILDCARDS = str.maketrans({"?": "[?]", "[": "[[]"})


class Script(Struct, frozen=True):
    """A shell command. Values reach it only through `env`."""

    command: str
    env: dict[str, str]
    timeout: float | None
    shell: str = ""


class Check(Struct, frozen=True):
    files: dict[str, str]
    """Each required file: its displayed name, and a glob in which only the author's `*` is wild."""
    script: Script | None
    expect_failure: bool


def needs_command(visit: Visit) -> bool:
    return isinstance(visit.instance.step.action, RunCommand) and not visit.submitted


def has_job(visit: Visit) -> bool:
    """Whether a step waits for waypost to run its command, make its check or merge its work."""
    return visit.checking or visit.merging or needs_command(visit)


def with_jobs(run: Workflow) -> list[Visit]:
    aside = run.outcome_check if run.finished else run.kept_check
    return [visit for visit in (*run.under_way(), aside) if visit and has_job(visit)]


def command_of(run: Workflow, visit: Visit) -> RunCommand | Verify | OutcomeCheck | None:
    """Return the object that has the shell command of a visit's job, if there is one."""
    step = visit.instance.step
    if run.finished:
        return run.definition.outcome
    if isinstance(step.action, RunCommand) and (
        not visit.checking or (visit.kept and step.action.keep)
    ):
        return step.action
    return step.verify if step.verify and step.verify.command else None


def checks_of(run: Workflow, visit: Visit) -> list[Check]:
    """What must pass for a visit that is being checked. Raises `Fault`."""
    if outcome := run.definition.outcome if run.finished else None:
        names = Names(run, run.definition.root.children[0].only, before=True)
        env = {name: _text("env", value, names) for name, value in outcome.env.items()}
        return [Check({}, Script(outcome.command, env, outcome.timeout), False)]
    if visit.kept:
        return kept_checks(run, run.endings[visit.instance.key])
    return [check_of(run, visit.instance, as_ending(run, visit.instance, visit.work))]


def kept_checks(run: Workflow, ending: Ending) -> list[Check]:
    """Return the checks that repeat a kept step's evidence. Raises `Fault`."""
    instance, step = ending.instance, ending.instance.step
    keeps_command = isinstance(step.action, RunCommand) and step.action.keep
    checks = [Check({}, script_of(run, instance), False)] if keeps_command else []
    return checks + ([check_of(run, instance, ending)] if step.verify and step.verify.keep else [])


def script_of(run: Workflow, instance: Instance) -> Script:
    """Return a `run` step's command, with its variables filled in. Raises `Fault`."""
    step = instance.step
    assert isinstance(step.action, RunCommand)
    env = _environment(instance, Names(run, instance))
    return Script(step.action.command, env, step.timeout, step.action.shell)


def check_of(run: Workflow, instance: Instance, ending: Ending) -> Check:
    """Return a step's check, with its files and variables filled in. Raises `Fault`."""
    verify = instance.step.verify
    assert verify
    names, files = Names(run, instance, ending), {}
    for file in verify.files:
        if template := verify.templates.get(file):
            files[_text("verify", template, names)] = _glob(template, names)
        else:
            files[file] = file.translate(_WILDCARDS)
    script = Script(verify.command, _environment(instance, names), instance.step.timeout)
    return Check(files, script if verify.command else None, verify.expect == "fail")


def files_of(run: Workflow, instance: Instance) -> tuple[str, ...]:
    """The files that a step's check will want, as far as that is known before the step ends."""
    verify = instance.step.verify
    assert verify
    names, files = Names(run, instance, cautious=True), []
    for file in verify.files:
        text, names.doubtful = file, False
        if template := verify.templates.get(file):
            with suppress(Fault):
                text = _text("verify", template, names)
        files.append(file if names.doubtful else text)
    return tuple(files)


def _environment(instance: Instance, names: Names) -> dict[str, str]:
    env = {name: _text("env", value, names) for name, value in instance.step.env.items()}
    return env | {"WAYPOST_STEP": instance.key}


def _glob(template: Expression, names: Names) -> str:
    """Render a template as a glob, escaping the inserted values but not the author's wildcards."""
    values: list[str] = []

    def set_aside(value: str) -> str:
        values.append(value)
        return "\0"

    marked = render(template, names, set_aside)
    first, *rest = (part.translate(_WILDCARDS) for part in marked.split("\0"))
    return first + "".join(v.translate(_LITERAL) + p for v, p in zip(values, rest, strict=False))


def _text(key: str, expression: Expression, names: Names) -> str:
    try:
        text = render(expression, names)
    except ExpressionError as error:
        raise Fault(key, error) from None
    if "\0" in text:
        raise Fault(key, "a value holds a NUL character")
    return text
