"""Mistakes among the keys of one step."""

from collections.abc import Iterator

from waypost.adapters.outbound.formats.mistakes.mistake import Mistake, error, warning
from waypost.domain.expressions.tree import NAMES
from waypost.domain.expressions.values import shortened
from waypost.domain.workflow.steps import Ask, End, RunCommand, Step, Wait

KEYWORDS = ("and", "or", "not", "in", "is", "if", "else", "true", "false", "none", "null")


def clashes(step: Step) -> Iterator[Mistake]:
    yield from _expectation(step)
    yield from _alias(step)
    action = step.action
    if isinstance(action, Ask) and len(set(action.options)) < len(action.options):
        yield error("An option appears twice.", step.name, "options")
    if isinstance(action, RunCommand) and " -" in action.shell:
        message = "`shell` names a program, without flags. Put `set -e` or the like in the command."
        yield error(message, step.name, "shell")
    if isinstance(action, Wait) and step.timeout and step.timeout < action.seconds:
        yield warning("The step always fails: it times out while it waits.", step.name, "timeout")
    if isinstance(action, Ask | Wait | End) and step.returns is not None:
        advice = " Limit the answers with `options`." * isinstance(action, Ask)
        yield warning(f"`returns` does nothing on this step.{advice}", step.name, "returns")
    if action and step.agent and not step.steps:
        yield warning("`agent` does nothing on a step with no prompt.", step.name, "agent")


def _expectation(step: Step) -> Iterator[Mistake]:
    if step.verify and step.verify.expect == "fail":
        if step.verify.keep:
            message = "`keep` cannot go with `expect: fail`: a red test is meant to turn green."
            yield error(f"{message} Keep the later check instead.", step.name, "verify", "keep")
        if not step.verify.command:
            yield error("`expect: fail` needs a `command`.", step.name, "verify", "expect")


def _alias(step: Step) -> Iterator[Mistake]:
    alias = step.alias
    is_taken = alias.lower() in KEYWORDS or (alias in NAMES and alias != "item")
    if alias and (is_taken or not alias.isidentifier()):
        why = "It means something else." if is_taken else "Use letters, digits and `_`."
        yield error(f"'{shortened(alias)}' cannot name an item. {why}", step.name, "as")
