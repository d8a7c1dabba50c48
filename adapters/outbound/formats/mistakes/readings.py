"""The expressions of a step, each with the moment at which it is evaluated."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from waypost.adapters.outbound.formats.mistakes.layout import Placed
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.expressions.tree import Expression
from waypost.domain.workflow.steps import Compute, RunCommand, Use


class Moment(IntEnum):
    BEFORE = 0
    """Once, just before the step starts."""
    DURING = 1
    """As each of its items or rounds begins."""
    AFTER = 2
    """When the work of an item or round is done."""


class Reading(NamedTuple):
    by: Placed
    expression: Expression
    moment: Moment
    keys: tuple[Key, ...]

    @property
    def inside(self) -> list[Placed]:
        """The steps whose items and rounds it sees, outermost first."""
        return self.by.lineage[:-1] if self.moment is Moment.BEFORE else self.by.lineage

    def loop_of(self, name: str) -> Placed | None:
        """The `for_each` whose item has this name."""
        loops = (each for each in reversed(self.inside) if each.step.for_each)
        return next((each for each in loops if name in ("item", each.step.alias)), None)

    def cannot_see(self, other: Placed) -> str:
        """Return why another step may not have ended by this time, or an empty string if it has."""
        if self.by.follows(other):
            return ""
        shared = self.by.shared_with(other)
        if shared[-1] is self.by and self.moment is Moment.AFTER:
            return ""
        if any(each.step.until and each in self.inside for each in shared):
            return ""
        mine = self.by.step.name
        if shared[-1] is other and other is not self.by:
            return f"It holds '{mine}'. Read one of the steps inside it."
        if shared[-1] is self.by:
            return "A step can read itself in `until`, `approval`, `verify` and its routes."
        if other.follows(self.by) and other.step.routes:
            return "A route back clears what it reopens, and itself tells the step what failed."
        if other.follows(self.by):
            return f"It comes after '{mine}'. Move it up, or put both in a group with `until`."
        mine, name = (each.lineage[len(shared)].step.name for each in (self.by, other))
        return f"It may run beside this step, so add '{name}' to the `needs` of '{mine}'."


def readings(each: Placed) -> Iterator[Reading]:
    step, action = each.step, each.step.action
    for_env = Moment.DURING if isinstance(action, RunCommand) else Moment.AFTER
    given = action.given if isinstance(action, Use) else {}
    files = step.verify.templates.values() if step.verify else ()
    found: list[tuple[Expression | None, Moment, tuple[Key, ...]]] = [
        (step.when, Moment.BEFORE, ("when",)),
        (step.for_each, Moment.BEFORE, ("for_each",)),
        (step.template, Moment.DURING, ("prompt",)),
        (action.value if isinstance(action, Compute) else None, Moment.DURING, ("value",)),
        *((value, Moment.DURING, ("with", name)) for name, value in given.items()),
        *((value, for_env, ("env", name)) for name, value in step.env.items()),
        *((file, Moment.AFTER, ("verify", "files")) for file in files),
        (step.approval_when, Moment.AFTER, ("approval", "when")),
        (step.until, Moment.AFTER, ("until",)),
        *((r.when, Moment.AFTER, ("on_failure", n, "when")) for n, r in enumerate(step.routes)),
    ]
    for expression, moment, keys in found:
        if expression:
            yield Reading(each, expression, moment, keys)
