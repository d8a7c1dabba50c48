"""A flat list of a flow's steps, built with labels while their targets are still unknown."""

from dataclasses import dataclass, field
from typing import Any

from waypost.adapters.outbound.formats.translation.draft import unique
from waypost.domain.dialogue import steps
from waypost.domain.dialogue.expressions import Compare, Constant, Expression, Logic, Name
from waypost.domain.dialogue.values import as_boolean


@dataclass(eq=False)
class Label:
    """A position in the list, or a reference to another label."""

    at: "int | Label | None" = None

    @property
    def position(self) -> int:
        label = self
        while isinstance(label.at, Label):
            label = label.at
        assert label.at is not None
        return label.at


@dataclass
class Row:
    flow: str
    _steps: list[tuple[type[steps.Step], str, Label, dict[str, Any]]] = field(default_factory=list)
    _taken: set[str] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self._steps)

    def mark(self, label: Label | None = None) -> Label:
        """Put a label on the step that is added next."""
        label = label or Label()
        label.at = len(self)
        return label

    def add(
        self, kind: type[steps.Step], name: str, then: Label | None = None, /, **keys: Any
    ) -> None:
        """Add a step. It continues by `then`, which unlike a jump back clears no slot, as in
        Rasa."""
        named = f"{self.flow}.{unique(name, self._taken)}"
        self._steps.append((kind, named, then or Label(len(self) + 1), keys))

    def lead_on(self, then: Label) -> None:
        """Set the target of the last step."""
        self._steps[-1][2].at = then

    def branch(self, name: str, test: Expression, yes: Label, no: Label | None = None) -> None:
        self.add(steps.Branch, name, no, test=test, yes=yes)

    def finished(self, end: Label) -> tuple[steps.Step, ...]:
        """Resolve the labels. A branch can only jump, so a backward one goes through an empty
        step."""
        self.mark(end)
        for position, (kind, name, _, keys) in enumerate(list(self._steps)):
            if kind is steps.Branch and keys["yes"].position <= position:
                back, keys["yes"] = keys["yes"], self.mark()
                self.add(
                    steps.Assign, f"{name.removeprefix(f'{self.flow}.')}-back", back, values={}
                )
        self.mark(end)
        return tuple(
            kind(name=name, then=then.position, **(_arms(**keys) if kind is steps.Branch else keys))
            for kind, name, then, keys in self._steps
        )


def _arms(test: Expression, yes: Label) -> dict[str, Any]:
    """Build a branch's cases. Comparing a slot with yes or no lets `affirm` and `deny` fill it."""
    target, truth = yes.position, True
    if isinstance(test, Logic) and test.operator == "not":
        test, truth = test.parts[0], False
    cases = [steps.Case("truth", truth, target)]
    match test:
        case Name():
            cases.append(steps.Case("==", truth, target))
        case Compare(Name() as slot, "==", Constant(value)) if (
            truth and as_boolean(value) is not None
        ):
            test, cases = slot, [steps.Case("==", value, target)]
    return {"subject": test, "cases": tuple(cases)}
