"""The values that the context's names have at one step."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.translation.draft import Draft, Marked, unique
from waypost.adapters.outbound.formats.translators.workrail import shapes
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Node, path_to
from waypost.domain.expressions.values import as_text

_TOKEN = re.compile(r"\{\{ *([A-Za-z_]\w*(?:\.\w+)*) *\}\}", re.ASCII)
_ARGUMENT = re.compile(r"(?<![{$])\{([A-Za-z_]\w*)\}(?!\})", re.ASCII)


@dataclass
class Run:
    """One playbook, with a context of its own: the workflow's, or that of a subagent."""

    draft: Draft
    taken: set[str] = field(default_factory=set)
    reads: list[str] = field(default_factory=list)
    """The names that are read, in the order of the steps."""
    setters: list[tuple[Marked, int]] = field(default_factory=list)
    """Each agent's step, with the index in `reads` from which reads may follow it."""


@dataclass(eq=False)
class Round:
    """A loop that is being written."""

    name: str
    loop: shapes.Loop
    alias: str
    reads_from: int
    counter: str = ""
    """A step that keeps the round's number for those inside other loops, if any read it."""
    deciders: list[str] = field(default_factory=list)
    """The steps so far that can end it."""

    @property
    def is_stopped(self) -> Node:
        return b.any_of(*(b.compared(b.output(s, "decision"), "==", "stop") for s in self.deciders))


@dataclass(frozen=True)
class Scope:
    run: Run
    file: shapes.Workflow
    files: tuple[Place, ...]
    """The workflows that led here."""
    prefix: str = ""
    arguments: dict[str, object] | None = None
    """Inside a routine that was taken in by `templateCall`, what it was called with."""
    rounds: tuple[Round, ...] = ()
    """Innermost first."""
    is_repeated: bool = False
    """Whether the step has its own rounds, so that `loop.index` is not the enclosing loop's."""
    fixed: dict[str, Node] = field(default_factory=dict)

    def within(self, round_: Round) -> Scope:
        return replace(self, rounds=(round_, *self.rounds))

    def read(self, name: str) -> Node:
        if name in self.fixed:
            return self.fixed[name]
        for each in self.rounds:
            loop, has_items = each.loop, each.loop.type == "forEach"
            if has_items and name == loop.item_var:
                return path_to(each.alias)
            if name == loop.iteration_var:
                return self._number(each)
            if has_items and name == loop.index_var:
                return shifted(self._number(each), -1, loop)
        self.run.reads.append(name)
        return path_to("vars", name)

    def text(self, written: str, place: Place) -> tree.Template:
        """Compile a text. Braces that hold more than a path are left as they are."""
        parts: list[str | Node] = []
        for n, piece in enumerate(_TOKEN.split(self._with_arguments(written, place))):
            parts.append(self._path(piece) if n % 2 else piece)
        return b.text(*parts)

    def _path(self, written: str) -> Node:
        name, *keys = written.split(".")
        value = self.read(name)
        if not keys and tree.path_of(value) != ("vars", name):
            return value
        for key in keys:
            below = b.field(value, int(key) if key.isdecimal() and len(key) < 9 else key)
            size = tree.If(b.is_list(value), b.filtered(value, "length"), below)
            value = size if key == "length" else below
        return b.filtered(value, "default", f"[unset: {written}]")

    def _with_arguments(self, written: str, place: Place) -> str:
        if (arguments := self.arguments) is None:
            return written
        for found in _ARGUMENT.finditer(written):
            if found[1] not in arguments:
                caller = self.prefix.removesuffix(".")
                place.refuse(
                    f"`{found[0]}` has no value. Add it to the `args` of '{caller}'.", found[0]
                )
        return _ARGUMENT.sub(lambda found: as_text(arguments[found[1]]), written)

    def _number(self, round_: Round) -> Node:
        if round_ is self.rounds[0] and not self.is_repeated:
            return b.ROUND
        round_.counter = round_.counter or unique(f"{round_.name}-round", self.run.taken)
        return b.output(round_.counter)


def shifted(number: Node, by: int, loop: shapes.Loop) -> Node:
    """Add to a round's number by table lookup, since expressions have no arithmetic."""
    return tree.Field(Constant([n + by for n in range(loop.max_iterations + 1)]), number)
