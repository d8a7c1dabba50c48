"""The steps of a flow, independent of any file format. A target is a position in the flow."""

from typing import Any, Literal

from msgspec import Struct

from waypost.domain.dialogue.expressions import Expression, Operator, compare, names
from waypost.domain.dialogue.values import is_true, placeholders


class Base(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    then: int
    """The step that follows in the written order, or in the body of a loop."""

    jump: int | None = None

    @property
    def after(self) -> int:
        return self.then if self.jump is None else self.jump


class Collect(Base, frozen=True, kw_only=True, tag="collect"):
    slot: str
    question: str


class Act(Base, frozen=True, kw_only=True, tag="action"):
    action: str
    inputs: tuple[str, ...] | None
    """The slots passed to the action. None for an undeclared action, which gets every slot."""

    outputs: dict[str, tuple[str, ...]]
    """The result fields that can fill each slot. The first one that is present is used."""

    is_partial: bool = False
    """Whether a result names only the slots that it changes, so that the others stay."""


class Say(Base, frozen=True, kw_only=True, tag="say"):
    message: str


class Confirm(Base, frozen=True, kw_only=True, tag="confirm"):
    question: str
    slot: str = ""
    on_deny: int | None = None


class Case(Struct, frozen=True):
    test: Operator | Literal["truth"]
    value: str | bool | int | float | None
    target: int

    def matches(self, value: object) -> bool:
        if self.test == "truth":
            return is_true(value) == self.value
        return compare(value, self.test, self.value)


class Branch(Base, frozen=True, kw_only=True, tag="branch"):
    subject: Expression
    cases: tuple[Case, ...]


class Assign(Base, frozen=True, kw_only=True, tag="set"):
    values: dict[str, Any]
    condition: Expression | None = None


class Loop(Base, frozen=True, kw_only=True, tag="while"):
    condition: Expression
    body: tuple[int, ...]


class Enter(Base, frozen=True, kw_only=True, tag="enter"):
    flow: str
    returns: bool


Step = Collect | Act | Say | Confirm | Branch | Assign | Loop | Enter


def reads(step: Step) -> list[str]:
    """Return the slots that a step reads."""
    match step:
        case Collect(question=text) | Confirm(question=text) | Say(message=text):
            return placeholders(text)
        case Act():
            return list(step.inputs or ())
        case Branch(subject=expression) | Loop(condition=expression):
            return list(names(expression))
        case Assign():
            used = [name for value in step.values.values() for name in placeholders(value)]
            return [*names(step.condition), *used]
    return []


def writes(step: Step) -> list[str]:
    """The slots that a step fills with something other than the user's words."""
    match step:
        case Act(outputs=filled) | Assign(values=filled):
            return list(filled)
        case Confirm() if step.slot:
            return [step.slot]
    return []


def targets(step: Step) -> list[int]:
    """Every position that can come next in the same flow."""
    match step:
        case Confirm() if step.on_deny is not None:
            return [step.after, step.on_deny]
        case Branch():
            arms = [case.target for case in step.cases]
            covered = {case.value for case in step.cases if case.test == "truth"} == {True, False}
            return arms if covered else [*arms, step.after]
        case Loop():
            return [step.body[0], step.after]
        case Enter(returns=False):
            return []
    return [step.after]
