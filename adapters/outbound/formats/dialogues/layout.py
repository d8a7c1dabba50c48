"""A flow's steps flattened into one list, each with the position that follows it by default."""

from collections.abc import Iterator
from typing import NamedTuple

from waypost.adapters.outbound.formats.dialogues.shapes import FlowShape, StepShape
from waypost.adapters.outbound.formats.document import Broken, Document
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.core.errors import LimitExceeded

ENDS = ("__end__", "__end_flow__")


class Written(NamedTuple):
    step: StepShape
    where: tuple[Key, ...]


class Layout:
    def __init__(self, name: str, flow: FlowShape, document: Document, nesting: int) -> None:
        self.flow = name
        self._nesting = nesting
        self.document = document
        key = "steps" if flow.steps else "process"
        if flow.steps and flow.process:
            document.error("Give either `steps` or `process`, not both.", "flows", name, "process")
        self.written = list(_flattened(flow.steps or flow.process, ("flows", name, key)))
        if not self.written:
            document.error(f"The flow '{name}' has no steps.", "flows", name)
        self.positions: dict[str, int] = {}
        for position, (step, where) in enumerate(self.written):
            if self.positions.setdefault(step.step, position) != position:
                document.error(f"The step '{step.step}' appears twice in '{name}'.", *where, "step")
        self._loop_of: dict[int, int] = {}
        self.bodies = {
            n: self._body(n) for n, w in enumerate(self.written) if w.step.type == "while"
        }
        for position, (_, where) in enumerate(self.written):
            if len(list(self._around(position))) > nesting:
                document.error(
                    LimitExceeded("nesting", nesting, "The loops' nesting").message, *where
                )
                raise Broken
        self.then = [self._next_outside(position) for position in range(len(self.written))]
        for loop, body in self.bodies.items():
            for position, following in zip(body, [*body[1:], loop], strict=False):
                self.then[position] = following

    def target(self, position: int, name: str, *key: Key) -> int | None:
        """The position that a step names under `key`. None if it names none, or an unknown one."""
        if not name or name in self.positions:
            return self.positions.get(name)
        if name in ENDS:
            return len(self.written)
        if name == "continue":
            return self.then[position]
        if name.removeprefix("jump_to_") in self.positions:
            return self.positions[name.removeprefix("jump_to_")]
        step, where = self.written[position]
        message = f"'{step.step}' goes to '{name}', which is no step of '{self.flow}'."
        self.document.error(message + suggestion(name, self.positions), *where, *key)
        return None

    def _body(self, loop: int) -> list[int]:
        step, where = self.written[loop]
        body = []
        for n, inner in enumerate(step.do):
            position = self.positions.get(inner.step)
            if position is None:
                why = f"is no step of '{self.flow}'"
            elif position in self._loop_of or position in (loop, *self._around(loop)):
                why = "is already part of a loop"
            else:
                self._loop_of[position] = loop
                body.append(position)
                continue
            self.document.error(
                f"'{step.step}' repeats '{inner.step}', which {why}.", *where, "do", n
            )
        return body

    def _around(self, position: int) -> Iterator[int]:
        """The loops that hold a step, innermost first, as far as one past the limit."""
        for _ in range(self._nesting + 1):
            if position not in self._loop_of:
                return
            position = self._loop_of[position]
            yield position

    def _next_outside(self, position: int) -> int:
        """The first later step that is not in this one's body, at any depth."""
        later = position + 1
        while position in self.bodies and position in self._around(later):
            later += 1
        return later


def _flattened(steps: list[StepShape], where: tuple[Key, ...]) -> Iterator[Written]:
    for n, step in enumerate(steps):
        if where[-1] != "do" or step.model_fields_set != {"step"}:
            yield Written(step, (*where, n))
            yield from _flattened(step.do, (*where, n, "do"))
