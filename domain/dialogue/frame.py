"""One flow on the stack: its position, its slots, and the savepoints that corrections rewind to."""

from msgspec import Struct, field
from msgspec.structs import replace

from waypost.domain.dialogue.events import ActionRequested, Sealed, Source
from waypost.domain.dialogue.script import Flow
from waypost.domain.dialogue.steps import Act, Collect, Step, reads


class Filled(Struct, frozen=True):
    value: Sealed
    source: Source


class Savepoint(Struct, frozen=True):
    """The flow's state when a slot was first used, which is usually when it was collected."""

    tick: int
    position: int
    slots: dict[str, Filled]
    affirmed: bool | None
    spent_by: str = ""
    """The confirmed action that has run since. Once it is set, the flow cannot rewind to here."""


class Frame(Struct, frozen=True):
    flow: Flow
    called: bool = False
    position: int = 0
    slots: dict[str, Filled] = field(default_factory=dict)
    savepoints: dict[str, Savepoint] = field(default_factory=dict)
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
        """Whether a handler was started and its result was never recorded."""
        return bool(self.request and self.request.by == "handler" and not self.error)

    def at(self, position: int) -> "Frame":
        return replace(self, position=position, question=None, request=None, error=None)

    def without(self, names: tuple[str, ...]) -> "Frame":
        slots = {name: filled for name, filled in self.slots.items() if name not in names}
        savepoints = {
            name: savepoint for name, savepoint in self.savepoints.items() if name not in names
        }
        return replace(self, slots=slots, savepoints=savepoints)

    def written_to(self, shared: dict[str, Filled]) -> dict[str, Filled]:
        return _with(shared, self.slots, self.flow.lasting)

    def read_from(self, shared: dict[str, Filled]) -> "Frame":
        return replace(self, slots=_with(self.slots, shared, self.flow.lasting))

    def with_savepoints(self, step: Step) -> "Frame":
        """Add a savepoint for each of the user's slots that this step is the first to use."""
        takes_all = isinstance(step, Act) and step.inputs is None
        used = [
            name for name in (self.flow.slots if takes_all else reads(step)) if self._given(name)
        ]
        if isinstance(step, Collect) and step.slot in self.slots:
            used.append(step.slot)
        if not (new := [name for name in used if name not in self.savepoints]):
            return self
        savepoint = Savepoint(self.tick, self.position, self.slots, self.affirmed)
        return replace(
            self, savepoints=self.savepoints | dict.fromkeys(new, savepoint), tick=self.tick + 1
        )

    def rewound(self, slot: str) -> "Frame":
        """Restore the slot's savepoint, but keep the values that the user has given since."""
        savepoint = self.savepoints[slot]
        before = {n: f for n, f in savepoint.slots.items() if f.source != "user" or n in self.slots}
        said = {name: filled for name, filled in self.slots.items() if filled.source == "user"}
        savepoints = {
            name: other for name, other in self.savepoints.items() if other.tick < savepoint.tick
        }
        frame = self.at(savepoint.position)
        return replace(
            frame, slots=before | said, savepoints=savepoints, affirmed=savepoint.affirmed
        )

    def spent(self, action: str) -> "Frame":
        savepoints = {
            n: replace(m, spent_by=m.spent_by or action) for n, m in self.savepoints.items()
        }
        return replace(self, savepoints=savepoints, affirmed=None, acted=action)

    def _given(self, name: str) -> bool:
        """Whether a slot's value comes from the user.

        A slot that no step asks for counts even when empty, since filling it later is a change.
        """
        if name in self.slots:
            return self.slots[name].source == "user"
        return name in self.flow.slots and name not in self.flow.collectors


def _with(
    slots: dict[str, Filled], others: dict[str, Filled], names: frozenset[str]
) -> dict[str, Filled]:
    """Return `slots`, with each of `names` copied from `others`, or removed if it is not there."""
    if not names:
        return slots
    kept = {name: filled for name, filled in slots.items() if name not in names}
    return kept | {name: filled for name, filled in others.items() if name in names}
