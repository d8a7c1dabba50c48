"""The definition of a workflow, free of any file's syntax."""

import re
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from waypost.domain.core.definition import Definition, Outline
from waypost.domain.core.vocabulary import END, START, as_context
from waypost.domain.expressions.tree import Schema
from waypost.domain.workflow.steps import Step


class Stage(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str = ""
    rules: tuple[str, ...] = ()
    on_completion: tuple[str, ...] = ()


class Process(Definition, frozen=True, kw_only=True, dict=True):
    steps: tuple[Step, ...]
    stages: tuple[Stage, ...] = ()
    asides: tuple[Step, ...] = ()
    """Steps that can be asked for but stand outside the order."""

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

    @cached_property
    def positions(self) -> dict[str, int]:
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
        """The positions of the steps that give each piece of context."""
        producers: dict[str, list[int]] = {}
        for position, step in enumerate(self.steps):
            for output in step.outputs:
                producers.setdefault(output, []).append(position)
        return producers

    def name_at(self, position: int) -> str:
        return self.steps[position].name if position < len(self.steps) else END

    def ends_stage(self, position: int) -> bool:
        return self.spans[self.steps[position].stage].stop == position + 1

    def describe(self) -> Outline:
        suggested = {START: (self.name_at(0),)}
        for position, step in enumerate(self.steps):
            suggested[step.name] = (self.name_at(position + 1),)
            if step.routes:
                suggested[as_context(step.name, "failed")] = tuple(r.goto for r in step.routes)
        return Outline({step.name: step.stage for step in self.steps}, dict(suggested))


def unnumbered(name: str) -> str:
    """A behavior or action without the number that orders its folder: `1_shape` is `shape`."""
    return re.sub(r"^\d+_(?=.)", "", name.strip())
