"""The declarations collected from all of a Rasa project's files."""

from dataclasses import dataclass, field

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.rasa import shapes
from waypost.adapters.outbound.formats.rasa.conditions import condition
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.translation.draft import Draft
from waypost.domain.dialogue.expressions import Compare, Constant, Expression, Logic, Name, names


@dataclass
class Parts:
    draft: Draft
    size: Expansion
    flows: dict[str, tuple[shapes.Flow, Place]] = field(default_factory=dict)
    slots: dict[str, shapes.Slot] = field(default_factory=dict)
    responses: dict[str, tuple[list[shapes.Variant], Place]] = field(default_factory=dict)
    actions: set[str] = field(default_factory=set)
    steps: int = 0

    def test(self, written: str | bool, place: Place) -> Expression:
        expression = condition(written, place)
        for name in names(expression):
            self.require_slot(name, place)
        return expression

    def require_slot(self, name: str, place: Place) -> None:
        if name not in self.slots:
            message = f"The domain has no slot '{name[:200]}'.{suggestion(name, self.slots)}"
            self.draft.once(place, f"slot {name}", message)
            self.slots[name] = shapes.Slot()

    def is_a_response(self, action: str) -> bool:
        return action in self.responses or (
            action.startswith("utter_") and action not in self.actions
        )

    def texts(self, name: str, place: Place) -> list[tuple[Expression | None, str]]:
        """A response's texts with their conditions. The last has none."""
        if name not in self.responses:
            advice = suggestion(name, self.responses)
            place.refuse(f"The domain has no response '{name[:200]}'.{advice}")
        variants, home = self.responses[name]
        texts: list[tuple[Expression | None, str]] = []
        for n, variant in enumerate(variants):
            self.draft.pass_over(variant, home.at(n), shapes.NOT_APPLIED, idle=("metadata", "id"))
            if not variant.channel:
                texts.append((self._when(variant, home.at(n, "condition")), _text(variant)))
        plain = next((text for when, text in texts if when is None), "")
        return [*(each for each in texts if each[0] is not None), (None, plain)]

    def _when(self, variant: shapes.Variant, place: Place) -> Expression | None:
        if isinstance(variant.condition, str):
            return self.test(variant.condition, place)
        if any(isinstance(each.value, dict | list) for each in variant.condition):
            place.refuse("A response's condition takes a slot and one plain value.")
        tests = (Compare(Name(each.name), "==", Constant(each.value)) for each in variant.condition)
        return Logic("and", tuple(tests)) if variant.condition else None


def _text(variant: shapes.Variant) -> str:
    titles = " / ".join(button.title for button in variant.buttons if button.title)
    return f"{variant.text.strip()} ({titles})" if titles else variant.text.strip()
