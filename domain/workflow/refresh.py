"""The short workflow that ties a finished run's evidence to files that have since changed."""

from msgspec.structs import replace

from waypost.domain.core.vocabulary import Mode
from waypost.domain.expressions.evaluate import evaluate
from waypost.domain.expressions.tree import Constant, Expression, Node, Template
from waypost.domain.workflow.flow.keeping import kept
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.process import Process, Refreshed
from waypost.domain.workflow.progress import Ending
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Ask, Compute, RunCommand, Step

_NOTHING = Compute(Expression("none", Constant(None)))


def refresh_of(run: Workflow, link: Refreshed, last_gate: str | None) -> Process:
    """Build the refresh: each kept check, with its instance's name and values, and then the
    gate."""
    steps = [_repeat(run, ending) for ending in kept(run, lapsed=True)]
    if last_gate:
        name = f"{last_gate}.approval" if any(s.name == last_gate for s in steps) else last_gate
        prompt = f"This refreshes run {link.run_id}. Do you approve the files as they are now?"
        steps.append(Step(name, prompt=prompt, action=Ask()))
    return Process(
        kind="playbook", name=f"{run.definition.name}.refresh", mode=Mode.ENFORCE,
        steps=tuple(steps), refreshes=link,
    )  # fmt: skip


def _repeat(run: Workflow, ending: Ending) -> Step:
    step, names = ending.instance.step, Names(run, ending.instance, ending)

    def fixed(expressions: dict[str, Expression]) -> dict[str, Expression]:
        return {key: _with_values(each, names) for key, each in expressions.items()}

    action, verify = step.action, step.verify
    return Step(
        ending.instance.key,
        action=action if isinstance(action, RunCommand) and action.keep else _NOTHING,
        verify=replace(verify, templates=fixed(verify.templates))
        if verify and verify.keep
        else None,
        env=fixed(step.env),
        timeout=step.timeout,
    )


def _with_values(expression: Expression, names: Names) -> Expression:
    """Fix an expression's values. The author's text stays separate, since only it has wildcards."""

    def value(node: Node) -> Constant:
        return Constant(evaluate(replace(expression, tree=node), names))

    if not isinstance(tree := expression.tree, Template):
        return replace(expression, tree=value(tree))
    parts = tuple(part if isinstance(part, str) else value(part) for part in tree.parts)
    return replace(expression, tree=Template(parts))
