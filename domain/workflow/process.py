"""The definition of a workflow, independent of any file format."""

import re
from functools import cached_property
from typing import Any, Self

from msgspec import Struct, field
from msgspec.structs import replace

from waypost.domain.core.definition import Definition, Outline
from waypost.domain.core.vocabulary import END
from waypost.domain.expressions.tree import Expression, Schema
from waypost.domain.workflow.graph import Instance, Node
from waypost.domain.workflow.outline import outline
from waypost.domain.workflow.steps import Step, Wait


class Stage(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str = ""
    rules: tuple[str, ...] = ()
    on_completion: tuple[str, ...] = ()


class OutcomeCheck(Struct, frozen=True, omit_defaults=True):
    """The command that decides whether a run that has ended is a success."""

    command: str
    env: dict[str, Expression] = field(default_factory=dict)
    timeout: float | None = None


class Refreshed(Struct, frozen=True):
    """An earlier run, and the tree that its last gate was shown, or else that it finished on."""

    run_id: str
    tree: str


class Process(Definition, frozen=True, kw_only=True, dict=True):
    steps: tuple[Step, ...]
    stages: tuple[Stage, ...] = ()
    asides: tuple[Step, ...] = ()
    """Steps that can be requested but are not part of the ordered sequence."""

    title: str = ""
    category: str = ""
    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)
    instructions: str = ""
    not_for: dict[str, str] = field(default_factory=dict)
    """Conditions under which the whole workflow is the wrong one, each with its explanation."""

    reminders: tuple[str, ...] = ()
    on_completion: tuple[str, ...] = ()
    strict: bool = False
    allow_skipping: bool = True
    gate_stages_under_enforce: bool = False
    state_file: str = ""
    inputs: dict[str, Schema] = field(default_factory=dict)
    """Each input's schema. One that has no `default` is required."""
    refreshes: Refreshed | None = None
    """Set only by waypost, on a workflow that repeats another run's evidence."""
    outcome: OutcomeCheck | None = None

    @cached_property
    def root(self) -> Node:
        return Node.root(self.steps)

    @cached_property
    def nodes(self) -> dict[str, Node]:
        return {node.step.name: node for node in self.root.walk()}

    @cached_property
    def leaves(self) -> tuple[Step, ...]:
        """The steps at any depth that are not groups."""
        return tuple(node.step for node in self.nodes.values() if not node.children)

    @cached_property
    def is_linear(self) -> bool:
        """Whether the steps come one after another, so that a position names each."""
        return not any(s.steps or s.for_each or s.until or s.after is not None for s in self.steps)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is just a list of prompts, through which no data flows."""
        return (
            self.is_linear
            and not (self.inputs or self.outcome)
            and all(step.is_plain for step in self.steps)
        )

    @property
    def oldest_rules(self) -> int:
        return 1 if self.is_plain else 2

    @cached_property
    def has_kept_checks(self) -> bool:
        return any(node.step.keeps for node in self.nodes.values())

    @cached_property
    def has_timers(self) -> bool:
        steps = (node.step for node in self.nodes.values())
        return any(step.timeout or isinstance(step.action, Wait) for step in steps)

    @cached_property
    def isolates(self) -> bool:
        return any(node.step.isolate for node in self.nodes.values())

    @cached_property
    def positions(self) -> dict[str, int]:
        """The positions of the top-level steps."""
        return {step.name: position for position, step in enumerate(self.steps)}

    @cached_property
    def stage_named(self) -> dict[str, Stage]:
        return {stage.name: stage for stage in self.stages}

    @cached_property
    def spans(self) -> dict[str, range]:
        """The positions of each stage's steps."""
        spans: dict[str, range] = {}
        for position, step in enumerate(self.steps):
            start = spans[step.stage].start if step.stage in spans else position
            spans[step.stage] = range(start, position + 1)
        return spans

    @cached_property
    def producers(self) -> dict[str, list[int]]:
        """The positions among `leaves` of the steps that give each piece of context."""
        producers: dict[str, list[int]] = {}
        for position, step in enumerate(self.leaves):
            for output in step.outputs:
                producers.setdefault(output, []).append(position)
        return producers

    def instance(self, step: str, key: str = "") -> Instance:
        """The instance that an event names."""
        node = self.nodes[step] if step else self.root
        return Instance.of(node, key[len(step) :]) if step and key else node.only

    def name_at(self, position: int) -> str:
        return self.steps[position].name if position < len(self.steps) else END

    def ends_stage(self, position: int) -> bool:
        return self.spans[self.steps[position].stage].stop == position + 1

    def for_agents(self) -> Self:
        return replace(self, outcome=None)

    def describe(self) -> Outline:
        return outline(self.root, self.nodes)


def unnumbered(name: str) -> str:
    """A behavior or action without the number that orders its folder: `1_shape` is `shape`."""
    return re.sub(r"^\d+_(?=.)", "", name.strip())
