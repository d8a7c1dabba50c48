"""A playbook step's gate, check and routes, and the commands that it runs."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from waypost.adapters.outbound.formats.expressions.compiler import Compiler
from waypost.adapters.outbound.formats.playbooks.guard_shapes import (
    ApprovalShape,
    RouteShape,
    VerifyShape,
)
from waypost.adapters.outbound.formats.playbooks.shapes import OutcomeShape, StepShape
from waypost.adapters.outbound.formats.safeguards import verification
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.expressions.tree import Expression, paths
from waypost.domain.expressions.values import shortened
from waypost.domain.workflow.process import OutcomeCheck
from waypost.domain.workflow.steps import Route, Step, Verify


def with_guards(step: Step, shape: StepShape, compiler: Compiler, *where: Key) -> Step:
    approval, verify = shape.approval, shape.verify
    if isinstance(approval, ApprovalShape):
        condition = compiler.expression(approval.when, *where, "approval", "when")
        step = replace(step, approval_when=condition)
    return replace(
        step,
        approval=approval != "none",
        verify=_verify(verify, compiler, *where, "verify") if verify else None,
        on_failure=_on_failure(shape, compiler, *where, "on_failure") or step.on_failure,
        env={name: _variable(name, v, compiler, *where, "env") for name, v in shape.env.items()},
    )


def outcome_check(shape: OutcomeShape, compiler: Compiler, inputs: Iterable[str]) -> OutcomeCheck:
    """Compile the outcome command. It may read no step, since a variant's steps can differ."""
    env = {name: _variable(name, v, compiler, "outcome", "env") for name, v in shape.env.items()}
    for name, value in env.items():
        for path in paths(value):
            if path[0] != "run" and not (path[0] == "inputs" and set(path[1:2]) <= set(inputs)):
                message = f"`outcome` reads only inputs and `run`, not `{'.'.join(path)}`."
                compiler.document.error(message, "outcome", "env", name)
    return OutcomeCheck(command(shape.command, compiler, "outcome", "command"), env, shape.timeout)


def command(text: str, compiler: Compiler, *where: Key) -> str:
    """Return a command, refusing `{{ }}` in it, since the shell would run a spliced value."""
    if braces := compiler.first_template(text):
        path = re.search(r"[^\W\d][\w.-]*", braces.source)
        words = [w for w in (path[0] if path else "").split(".") if w and w != "output"]
        name = re.sub(r"[^A-Z0-9_]", "_", words[-1].upper()) if words else "VALUE"
        name = name if name[0].isalpha() and name not in ("PATH", "HOME") else f"THE_{name}"
        written = shortened(braces.written, 100)
        message = (
            f"A command cannot hold `{written}`. Give the step "
            f'`env: {{{name}: "{written}"}}`, and write "${name}" in the command.'
        )
        compiler.document.report("error", message, where, braces.source)
    for written in compiler.near_misses(text):
        message = f"`{shortened(written)}` stays as written. A value reaches a command by `env`."
        compiler.document.report("warning", message, where, written.strip("${ }"))
    return text


def _verify(shape: VerifyShape, compiler: Compiler, *where: Key) -> Verify:
    verify = verification(shape, compiler.document, *where)
    command(verify.command, compiler, *where, "command")
    templates = {file: compiler.template(file, *where, "files") for file in verify.files}
    return replace(
        verify,
        templates={file: template for file, template in templates.items() if template},
        expect=shape.expect,
        keep=shape.keep,
    )


def _on_failure(
    shape: StepShape, compiler: Compiler, *where: Key
) -> Route | tuple[Route, ...] | Literal["stop", "continue"] | None:
    written = shape.on_failure
    if isinstance(written, str):
        is_step = written in compiler.step_ids
        if written.lower() not in ("stop", "continue") or (is_step and not compiler.has_new_keys):
            return Route(written, RouteShape.model_fields["max"].default)
        if is_step:
            advice = f"To go to the step of that name, write `{{goto: {written}}}`."
            compiler.document.warn(f"`on_failure: {written}` is no route. {advice}", *where)
        return "stop" if written.lower() == "stop" else "continue"
    if isinstance(written, list):
        routes = tuple(_route(each, compiler, *where, n) for n, each in enumerate(written))
        if not routes:
            compiler.document.error("on_failure needs a route, `stop` or `continue`.", *where)
    else:
        routes = (_route(written, compiler, *where),) if written else ()
    return routes[0] if len(routes) == 1 and not routes[0].when else routes or None


def _route(shape: RouteShape, compiler: Compiler, *where: Key) -> Route:
    when = None if shape.when is None else compiler.expression(shape.when, *where, "when")
    return Route(shape.goto, shape.max, when)


def _variable(name: str, value: object, compiler: Compiler, *where: Key) -> Expression:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        message = f"'{shortened(name)}' cannot name a variable. Use letters, digits and `_`."
        compiler.document.error(message, *where, name)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return compiler.value(str(value) if is_number else value, *where, name)
