"""The definition of a dialogue: its flows, and the slots that each may be given."""

from functools import cached_property

from msgspec import Struct

from waypost.domain.core.definition import Definition, Outline
from waypost.domain.core.vocabulary import END, START, as_context
from waypost.domain.dialogue.expressions import Constant, Expression
from waypost.domain.dialogue.steps import (
    Act,
    Branch,
    Collect,
    Confirm,
    Enter,
    Step,
    reads,
    targets,
    writes,
)
from waypost.domain.dialogue.values import SlotType, as_boolean


class Slot(Struct, frozen=True, omit_defaults=True):
    type: SlotType = "any"
    description: str = ""
    required: bool = True
    validator: str = ""
    complaint: str = ""
    """The message for a value that is refused."""


class Flow(Struct, frozen=True, omit_defaults=True, dict=True):
    name: str
    steps: tuple[Step, ...]
    slots: dict[str, Slot]
    """The slots that the user may fill. Confirmations and outputs are not among them."""

    description: str = ""
    examples: tuple[str, ...] = ()
    guard: Expression | None = None
    """The condition on the conversation's slots under which the user may start this flow."""

    shared: tuple[str, ...] = ()
    """The slots that it has in common with the conversation, and so with other flows."""

    resets: tuple[str, ...] = ()
    """The shared slots that are private to this flow while it runs, and are emptied when it
    ends."""

    @cached_property
    def positions(self) -> dict[str, int]:
        return {END: len(self.steps)} | {step.name: n for n, step in enumerate(self.steps)}

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.action for step in self.steps if isinstance(step, Act)))

    @cached_property
    def collectors(self) -> dict[str, str]:
        """The first step that asks for each slot."""
        return {s.slot: s.name for s in reversed(self.steps) if isinstance(s, Collect)}

    @cached_property
    def last_confirmation(self) -> int:
        return max((n for n, s in enumerate(self.steps) if isinstance(s, Confirm)), default=-1)

    @cached_property
    def known(self) -> frozenset[str]:
        """Every slot that anything can fill."""
        return frozenset(self.slots).union(self.shared, *map(writes, self.steps))

    @cached_property
    def lasting(self) -> frozenset[str]:
        return frozenset(self.shared).difference(self.resets)

    @cached_property
    def unasked(self) -> tuple[str, ...]:
        """The slots that its steps use and the user does not give."""
        used = dict.fromkeys(name for step in self.steps for name in reads(step))
        return tuple(name for name in used if name in self.known and name not in self.slots)

    @cached_property
    def yes_or_no(self) -> frozenset[str]:
        """The slots for which `affirm` and `deny` are answers."""
        branched = {
            getattr(step.subject, "slot", "")
            for step in self.steps
            if isinstance(step, Branch)
            and any(c.test == "==" and as_boolean(c.value) is not None for c in step.cases)
        }
        return frozenset(n for n, s in self.slots.items() if s.type == "boolean" or n in branched)

    def name_at(self, position: int) -> str:
        return self.steps[position].name if position < len(self.steps) else END


class Script(Definition, frozen=True, kw_only=True, dict=True):
    flows: dict[str, Flow]

    @cached_property
    def actions(self) -> frozenset[str]:
        return frozenset(action for flow in self.flows.values() for action in flow.actions)

    @cached_property
    def offered(self) -> dict[str, Flow]:
        """The flows that a user can start. The rest can be entered only from other flows."""
        return {name: flow for name, flow in self.flows.items() if flow.guard != Constant(False)}

    @property
    def oldest_rules(self) -> int:
        return 2 if any(flow.shared or flow.guard for flow in self.flows.values()) else 1

    def describe(self) -> Outline:
        stages: dict[str, str] = {}
        suggested = {START: tuple(flow.name_at(0) for flow in self.offered.values())}
        for flow in self.flows.values():
            for step in flow.steps:
                stages[step.name] = flow.name
                if isinstance(step, Enter):
                    suggested[step.name] = (self.flows[step.flow].name_at(0),)
                else:
                    suggested[step.name] = tuple(dict.fromkeys(map(flow.name_at, targets(step))))
                if isinstance(step, Collect):
                    suggested[as_context(step.name, "failed")] = (step.name,)
        return Outline(stages, suggested)
