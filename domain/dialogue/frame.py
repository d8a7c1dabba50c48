"""One flow on the stack: where it stands, what it holds, and where a correction returns to."""

from msgspec import Struct, field
from msgspec.structs import replace

from waypost.domain.dialogue.events import ActionRequested, Sealed, Source
from waypost.domain.dialogue.script import Flow
from waypost.domain.dialogue.steps import Act, Collect, Step, reads


class Filled(Struct, frozen=True):
    value: Sealed
    source: Source


class Mark(Struct, frozen=True):
    """The flow as it stood when a slot was first used, which is mostly when it was collected."""

    tick: int
    position: int
    slots: dict[str, Filled]
    affirmed: bool | None
    spent_by: str = ""
    """The confirmed action that has run since, after which there is no going back."""


class Frame(Struct, frozen=True):
    flow: Flow
    called: bool = False
    position: int = 0
    slots: dict[str, Filled] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)
    tick: int = 0
    question: Sealed | None = None
    """What the user was last asked here, unless it was answered or the flow has been paused."""

    affirmed: bool | None = None
    """The answer to the last confirmation. A yes is used up by the action that it was for."""

    acted: str = ""
    """The last confirmed action that was run."""

    request: ActionRequested | None = None
    error: Sealed | None = None

    @property
    def step(self) -> Step | None:
        return self.flow.steps[self.position] if self.position < len(self.flow.steps) else None

    @property
    def in_doubt(self) -> bool:
        """Whether a handler was started and nothing has been heard of it."""
        return bool(self.request and self.request.by == "handler" and not self.error)

    def at(self, position: int) -> "Frame":
        return replace(self, position=position, question=None, request=None, error=None)

    def without(self, names: tuple[str, ...]) -> "Frame":
        slots = {name: filled for name, filled in self.slots.items() if name not in names}
        marks = {name: mark for name, mark in self.marks.items() if name not in names}
        return replace(self, slots=slots, marks=marks)

    def marked(self, step: Step) -> "Frame":
        """Note the user's slots that a step is the first to use."""
        takes_all = isinstance(step, Act) and step.inputs is None
        used = [
            name for name in (self.flow.slots if takes_all else reads(step)) if self._given(name)
        ]
        if isinstance(step, Collect) and step.slot in self.slots:
            used.append(step.slot)
        if not (new := [name for name in used if name not in self.marks]):
            return self
        mark = Mark(self.tick, self.position, self.slots, self.affirmed)
        return replace(self, marks=self.marks | dict.fromkeys(new, mark), tick=self.tick + 1)

    def rewound(self, slot: str) -> "Frame":
        """Keep what the user has said since, and put everything else back as it was."""
        mark = self.marks[slot]
        before = {n: f for n, f in mark.slots.items() if f.source != "user" or n in self.slots}
        said = {name: filled for name, filled in self.slots.items() if filled.source == "user"}
        marks = {name: other for name, other in self.marks.items() if other.tick < mark.tick}
        frame = self.at(mark.position)
        return replace(frame, slots=before | said, marks=marks, affirmed=mark.affirmed)

    def spent(self, action: str) -> "Frame":
        marks = {n: replace(m, spent_by=m.spent_by or action) for n, m in self.marks.items()}
        return replace(self, marks=marks, affirmed=None, acted=action)

    def _given(self, name: str) -> bool:
        """A slot that no step asks for counts even when empty: filling it later is a change."""
        if name in self.slots:
            return self.slots[name].source == "user"
        return name in self.flow.slots and name not in self.flow.collectors
