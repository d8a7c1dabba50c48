"""One of Rasa's flows, with the slots that it asks for and those that it shares."""

from waypost.adapters.outbound.formats.rasa import shapes
from waypost.adapters.outbound.formats.rasa.collecting import choices_of
from waypost.adapters.outbound.formats.rasa.parts import Parts
from waypost.adapters.outbound.formats.rasa.row import Label, Row
from waypost.adapters.outbound.formats.rasa.steps import Writer
from waypost.domain.dialogue import steps
from waypost.domain.dialogue.expressions import Compare, Constant, Expression, Logic, Name, names
from waypost.domain.dialogue.script import Flow, Slot
from waypost.domain.dialogue.values import SlotType

_TYPES: dict[str, SlotType] = {"text": "text", "float": "number", "bool": "boolean"}


def flow(name: str, parts: Parts) -> Flow:
    shape, place = parts.flows[name]
    guard = parts.test(shape.guard, place.at("if"))
    row, end = Row(name), Label()
    initial = {
        slot: s.initial_value for slot, s in parts.slots.items() if s.initial_value is not None
    }
    for slot, value in initial.items():
        row.add(steps.Assign, f"{slot}-initial", values={slot: value}, condition=_is_empty(slot))
    writer = Writer(parts, row)
    writer.flow((name,), end)
    made = row.finished(end)
    assigned = [
        slot for s in made[len(initial) :] if isinstance(s, steps.Assign) for slot in s.values
    ]
    lasting = {slot for slot, step in writer.collected.items() if not step.reset_after_flow_ends}
    resets = dict.fromkeys([*writer.collected, *assigned])
    return Flow(
        name,
        made,
        {slot: _slot(parts.slots[slot], step) for slot, step in writer.collected.items()},
        shape.description.strip(),
        (shape.name,) if shape.name else (),
        None if guard == Constant(True) else _from_the_start(guard, initial),
        parts.size.counted(tuple(parts.slots)),
        tuple(slot for slot in resets if slot not in lasting | writer.persisted),
    )


def _slot(declared: shapes.Slot, step: shapes.Step) -> Slot:
    choices = ", ".join(choices_of(declared))
    about = f"{step.description.strip()} {choices and f'One of: {choices}.'}"
    return Slot("text" if choices else _TYPES.get(declared.type, "any"), about.strip())


def _is_empty(slot: str) -> Expression:
    return Compare(Name(slot), "==", Constant(None))


def _from_the_start(guard: Expression, initial: dict[str, object]) -> Expression:
    """Rewrite a guard to allow for initial values, as it is evaluated before the flow sets them."""
    if isinstance(guard, Logic):
        return Logic(guard.operator, tuple(_from_the_start(part, initial) for part in guard.parts))
    slot = next((name for name in names(guard) if name in initial), None)
    if slot is None:
        return guard
    value = initial[slot]
    first = Constant(value if isinstance(value, str | int | float) else bool(value))
    at_first: Expression = first
    if isinstance(guard, Compare):
        left, right = (first if side == Name(slot) else side for side in (guard.left, guard.right))
        at_first = Compare(left, guard.operator, right)
    is_filled = Logic("not", (_is_empty(slot),))
    return Logic(
        "or", (Logic("and", (is_filled, guard)), Logic("and", (_is_empty(slot), at_first)))
    )
