"""How a workflow's steps nest, and which must end before which."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from graphlib import TopologicalSorter

from waypost.domain.workflow.steps import Group, Step, Use


class Placed:
    """A step and its position in the tree. The root is an unnamed group of the top-level steps."""

    def __init__(self, step: Step, parent: Placed | None = None, slot: int = 0) -> None:
        self.step = step
        self.parent = parent
        self.slot = slot
        self.children = [Placed(each, self, slot) for slot, each in enumerate(step.steps)]

    @classmethod
    def root(cls, steps: tuple[Step, ...]) -> Placed:
        return cls(Step("", action=Group(steps)))

    @cached_property
    def slots(self) -> dict[str, int]:
        return {child.step.name: child.slot for child in self.children}

    @cached_property
    def needs(self) -> tuple[int, ...]:
        """The slots of the siblings that must have ended first."""
        assert self.parent
        if self.step.after is not None:
            return tuple(self.parent.slots[n] for n in self.step.after if n in self.parent.slots)
        return self.parent.step.default_needs(self.slot)

    @cached_property
    def order(self) -> list[int]:
        """Its steps' slots, each after those that it needs. Raises `CycleError`."""
        return list(TopologicalSorter({c.slot: c.needs for c in self.children}).static_order())

    @cached_property
    def upstream(self) -> list[int]:
        """For each of its steps, a bit for each sibling that it needs, directly or not."""
        upstream = [0] * len(self.children)
        for slot in self.order:
            for needed in self.children[slot].needs:
                upstream[slot] |= upstream[needed] | 1 << needed
        return upstream

    @cached_property
    def lineage(self) -> list[Placed]:
        """The root, each group around it, and then itself."""
        return [*(self.parent.lineage if self.parent else ()), self]

    def walk(self, into_used: bool = True) -> Iterator[Placed]:
        """Every step inside it, in the written order."""
        for child in self.children:
            yield child
            if into_used or not isinstance(child.step.action, Use):
                yield from child.walk(into_used)

    def shared_with(self, other: Placed) -> list[Placed]:
        """Return the common ancestors of two steps."""
        return [a for a, b in zip(self.lineage, other.lineage, strict=False) if a is b]

    def follows(self, other: Placed) -> bool:
        """Whether it cannot start until the other has ended."""
        shared = self.shared_with(other)
        if shared[-1] in (self, other):
            return False
        mine, theirs = self.lineage[len(shared)], other.lineage[len(shared)]
        return bool(shared[-1].upstream[mine.slot] >> theirs.slot & 1)

    def is_beside(self, other: Placed) -> bool:
        """Whether the two may be under way at once, with neither inside the other."""
        is_nested = self in other.lineage or other in self.lineage
        return not (is_nested or self.follows(other) or other.follows(self))
