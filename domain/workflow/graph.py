"""How a workflow's steps nest and depend on each other, and a run's instances of them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from waypost.domain.workflow.steps import Ask, Group, RunCommand, Step, Use


class Node:
    """A step and its position in the tree. The root is an unnamed group of the top-level steps."""

    def __init__(self, step: Step, parent: Node | None, slot: int, first_leaf: int) -> None:
        self.step = step
        self.parent = parent
        self.slot = slot
        """Its position among its siblings."""
        self.depth: int = parent.depth + bool(parent.step.for_each) if parent else 0
        """How many `for_each` loops enclose it."""
        self.playbook: Node = parent.body_of if parent else self
        """The root, or the `uses` step, whose playbook it was written in."""
        self.children: list[Node] = []
        leaf = first_leaf
        for slot, child in enumerate(step.steps):
            self.children.append(Node(child, self, slot, leaf))
            leaf = self.children[-1].leaves.stop
        self.leaves: range = range(first_leaf, leaf if self.children else leaf + 1)
        """The positions, among all leaf steps, of the leaves at or inside this step."""
        self.only = Instance(self, step, "", step.name)
        """Its instance outside any loop."""

    @classmethod
    def root(cls, steps: tuple[Step, ...]) -> Node:
        return cls(Step("", action=Group(steps)), None, 0, 0)

    @property
    def body_of(self) -> Node:
        return self if isinstance(self.step.action, Use) else self.playbook

    @property
    def namespace(self) -> str:
        """The prefix of the names of its playbook's steps."""
        return f"{self.playbook.step.name}." if self.playbook.parent else ""

    @property
    def leaf_bits(self) -> int:
        return (1 << self.leaves.stop) - (1 << self.leaves.start)

    @cached_property
    def is_chain(self) -> bool:
        """Whether each of its steps needs just the one before."""
        return not self.step.frees_steps and all(each.after is None for each in self.step.steps)

    @cached_property
    def slots(self) -> dict[str, int]:
        return {child.step.name: child.slot for child in self.children}

    @cached_property
    def needs(self) -> tuple[int, ...]:
        """The slots of the siblings that must have ended first."""
        assert self.parent
        if self.step.after is not None:
            return tuple(sorted(self.parent.slots[name] for name in self.step.after))
        return self.parent.step.default_needs(self.slot)

    @cached_property
    def needed_by(self) -> list[list[int]]:
        """For each of its steps, the slots of those that need it."""
        needed_by: list[list[int]] = [[] for _ in self.children]
        for child in self.children:
            for slot in child.needs:
                needed_by[slot].append(child.slot)
        return needed_by

    @cached_property
    def is_read_only(self) -> bool:
        return any(node.step.read_only for node in self.lineage())

    @cached_property
    def agent(self) -> str:
        """The agent that this step names, or else the one that the nearest enclosing group
        names."""
        return next((node.step.agent for node in self.lineage() if node.step.agent), "")

    @cached_property
    def holds_gate(self) -> bool:
        asks = self.step.approval or isinstance(self.step.action, Ask)
        return asks or any(child.holds_gate for child in self.children)

    @cached_property
    def holds_required_check(self) -> bool:
        checks = bool(self.step.verify) or isinstance(self.step.action, RunCommand)
        return self.step.required and (checks or any(c.holds_required_check for c in self.children))

    def walk(self) -> Iterator[Node]:
        """Every step inside it, in the written order."""
        for child in self.children:
            yield child
            yield from child.walk()

    def lineage(self) -> Iterator[Node]:
        """Itself, then each group around it."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def upstream(self) -> set[int]:
        """The slots of the siblings that it needs, directly or not."""
        assert self.parent
        return _reachable(self.slot, [child.needs for child in self.parent.children])

    def downstream(self) -> set[int]:
        """The slots of the siblings that need it, directly or not."""
        assert self.parent
        return _reachable(self.slot, [tuple(slots) for slots in self.parent.needed_by])


class Instance(Struct, frozen=True, eq=False, dict=True):
    """A step for particular items of the loops around it, such as `code[2]`.

    A step with `for_each` has an instance that is the loop, whose children are its items.
    """

    node: Node
    step: Step
    suffix: str
    key: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and other.key == self.key

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.key)

    @classmethod
    def of(cls, node: Node, suffix: str) -> Instance:
        return cls(node, node.step, suffix, node.step.name + suffix) if suffix else node.only

    @property
    def is_item(self) -> bool:
        return self.suffix.count("[") > self.node.depth

    @property
    def is_loop(self) -> bool:
        return self.step.for_each is not None and not self.is_item

    @property
    def is_leaf(self) -> bool:
        return not self.node.children and not self.is_loop

    @property
    def parent(self) -> Instance:
        if self.suffix and self.is_item:
            return Instance.of(self.node, self.suffix.rpartition("[")[0])
        around = self.node.parent
        assert around
        return Instance.of(around, self.suffix) if self.suffix else around.only

    @property
    def slot(self) -> int:
        if self.suffix and self.is_item:
            return int(self.suffix.rpartition("[")[2][:-1]) - 1
        return self.node.slot

    @cached_property
    def order(self) -> tuple[int, ...]:
        """A sort key that orders instances as a single agent would reach them."""
        return (*self.parent.order, self.slot) if self.node.parent else (self.slot,)

    def child(self, slot: int) -> Instance:
        if self.is_loop:
            return Instance.of(self.node, f"{self.suffix}[{slot + 1}]")
        return Instance.of(self.node.children[slot], self.suffix)

    def lineage(self) -> Iterator[Instance]:
        """Itself, then each group or loop around it, up to the root."""
        instance = self
        while instance.node.parent:
            yield instance
            instance = instance.parent
        yield instance

    def is_within(self, outer: Instance) -> bool:
        return self.suffix.startswith(outer.suffix) and outer.node in self.node.lineage()

    def toward(self, target: Node) -> Instance:
        """The instance of a sibling, or of a step of an enclosing list, that a route leads to."""
        if target is self.node:
            return self
        beside = next(each for each in self.lineage() if each.node.parent is target.parent)
        return Instance.of(target, (beside.parent if beside.is_item else beside).suffix)


def _reachable(start: int, edges: list[tuple[int, ...]]) -> set[int]:
    found, frontier = set[int](), [start]
    while frontier:
        fresh = set(edges[frontier.pop()]) - found
        found |= fresh
        frontier += fresh
    return found
