"""A workflow's steps as they are written, each linked to the steps that enclose it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from waypost.adapters.outbound.formats.document import Place, lookup
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.syntax import Key
from waypost.adapters.outbound.formats.translation.draft import Draft
from waypost.adapters.outbound.formats.translators.speckit import shapes

NOT_APPLIED = {
    **dict.fromkeys(
        ["integration", "model", "options", "integration_args", "integration_options"],
        "the step goes to whichever agent walks the run",
    ),
    "verdict_input": "only a person answers a gate",
    "timeout": "an agent's step has no time limit, unless an extension gives it one",
}


@dataclass(eq=False)
class Written:
    shape: shapes.Step
    place: Place
    number: int
    parent: Written | None
    branch: tuple[Key, ...]
    """The keys of its parent under which it is written."""
    branches: dict[tuple[Key, ...], list[Written]] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.shape.id

    @property
    def around(self) -> list[Written]:
        """The enclosing steps, innermost first."""
        return [self.parent, *self.parent.around] if self.parent else []

    @property
    def repeats(self) -> bool:
        return isinstance(self.shape, shapes.Loop)


class Layout:
    def __init__(self, draft: Draft, steps: list[Any]) -> None:
        self._draft = draft
        self.named: dict[str, Written] = {}
        top = draft.document.origin("steps")
        self.top = [self._read(step, top.at(n), None, ()) for n, step in enumerate(steps)]

    def _read(
        self, data: Any, place: Place, parent: Written | None, branch: tuple[Key, ...]
    ) -> Written:
        kind = str(lookup(data, "type") or "command")
        if kind not in shapes.TYPES:
            advice = suggestion(kind, shapes.TYPES) or f" It runs {', '.join(shapes.TYPES)}."
            place.at("type").refuse(f"Waypost cannot run a step of type '{kind[:100]}'.{advice}")
        shape = place.parse(shapes.TYPES[kind], data)
        self._draft.pass_over(shape, place, NOT_APPLIED, idle=("name", "description", "capture"))
        if shape.id in self.named:
            place.at("id").refuse(f"The step id '{shape.id}' appears twice.")
        written = self.named[shape.id] = Written(shape, place, len(self.named), parent, branch)
        if isinstance(shape, shapes.FanOut):
            inner = {"id": f"{shape.id}-item"} | shape.step
            written.branches[("step",)] = [self._read(inner, place.at("step"), written, ("step",))]
        for keys, steps in _branches(shape).items():
            written.branches[keys] = [
                self._read(step, place.at(*keys, n), written, keys) for n, step in enumerate(steps)
            ]
        return written


def _branches(shape: shapes.Step) -> dict[tuple[Key, ...], list[Any]]:
    match shape:
        case shapes.If():
            return {("then",): shape.then, ("else",): shape.otherwise}
        case shapes.Switch():
            cases = {("cases", str(key)): steps for key, steps in reversed(shape.cases.items())}
            return {**dict(reversed(cases.items())), ("default",): shape.default}
        case shapes.Loop():
            return {("steps",): shape.steps}
    return {}
