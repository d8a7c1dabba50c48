"""A playbook's steps as they are written in its file, and what each must know of the others."""

from collections.abc import Iterator
from typing import NamedTuple

from waypost.adapters.outbound.formats.document import Document, lookup
from waypost.adapters.outbound.formats.playbooks.shapes import Execution, Phase, Playbook, StepShape
from waypost.adapters.outbound.formats.safeguards import warn_of_misplaced
from waypost.adapters.outbound.formats.shapes import Shape
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.core.vocabulary import END
from waypost.domain.workflow.steps import Route

_FOR_STEPS = ("when", "needs", "for_each", "until", "parallel", "timeout", "env", "isolate")


class Written(NamedTuple):
    step: StepShape
    phase: Phase
    where: tuple[Key, ...]

    @property
    def inner(self) -> list["Written"]:
        steps = enumerate(self.step.steps or ())
        return [Written(step, self.phase, (*self.where, "steps", n)) for n, step in steps]

    def walk(self) -> Iterator["Written"]:
        yield self
        for each in self.inner:
            yield from each.walk()


class Index:
    def __init__(self, book: Playbook, document: Document) -> None:
        self._book = book
        self._document = document
        self.top = list(self._top())
        self.all = [each for top in self.top for each in top.walk()]
        self.ids = {each.step.id for each in self.all}
        self._first_of_phase = {each.phase.phase: each.step.id for each in reversed(self.top)}
        self.skip_flags: dict[str, list[str]] = {}
        for skip in book.skip_conditions:
            for step in skip.affects_steps:
                self.skip_flags.setdefault(step, []).append(skip.condition)

    def check(self) -> None:
        document = self._document
        if not self.all:
            document.error("A playbook needs at least one step.", "phases")
        earlier: set[str] = set()
        for step, _, where in self.all:
            if step.id in earlier or step.id == END:
                why = "is kept for the end of a run" if step.id == END else "appears twice"
                document.error(f"The step id '{step.id}' {why}.", *where, "id")
            for needed in step.dependencies:
                if needed not in earlier:
                    why = "comes later" if needed in self.ids else "is no step"
                    message = f"'{step.id}' depends on '{needed}', which {why}. It is ignored."
                    document.warn(message, *where, "dependencies")
            earlier.add(step.id)

    def loopback(self, each: Written) -> Route | None:
        step = each.step
        if step.on_failure or not step.loopback:
            return None
        back = step.loopback
        named = back.target_step in self.ids
        target = back.target_step if named else self._first_of_phase.get(back.target_phase)
        if target is None:
            message = "loopback names no step or phase. It is ignored."
            self._document.warn(message, *each.where, "loopback")
            return None
        shared = (self._book.execution or Execution()).max_iterations
        return Route(target, shared if step.max_iterations is None else step.max_iterations)

    def _top(self) -> Iterator[Written]:
        book, document = self._book, self._document
        self._warn_of_misplaced(book)
        if lookup(book.model_extra, "extends") is not None:
            message = "'extends' is ignored: it goes with `steps` by their ids, as in `test: {…}`."
            document.warn(message, "extends")
        if book.steps and book.phases:
            document.error("Give either `steps` or `phases`, not both.", "steps")
        for n, step in enumerate(book.steps):
            yield Written(step, Phase(), ("steps", n))
        seen: set[str] = set()
        for p, phase in enumerate(book.phases):
            phase.phase = phase.phase or phase.name or f"phase-{p + 1}"
            if phase.phase in seen:
                document.error(f"The phase '{phase.phase}' appears twice.", "phases", p)
            seen.add(phase.phase)
            self._warn_of_misplaced(phase, "phases", p)
            for n, step in enumerate(phase.steps):
                yield Written(step, phase, ("phases", p, "steps", n))

    def _warn_of_misplaced(self, outer: Shape, *where: Key) -> None:
        warn_of_misplaced(outer, self._document, *where)
        for key in _FOR_STEPS:
            if lookup(outer.model_extra, key) is not None:
                message = f"'{key}' is ignored here. Put it on a step, or on a group of steps."
                self._document.warn(message, *where, key)
