"""Converting one parsed flow to the domain's flow: its steps, and who may fill each slot."""

from msgspec.structs import replace

from waypost.adapters.outbound.formats.dialogues.layout import Layout
from waypost.adapters.outbound.formats.dialogues.shapes import FlowShape, SlotShape
from waypost.adapters.outbound.formats.dialogues.steps import Declared, build_step
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.domain.dialogue.filling import spoken
from waypost.domain.dialogue.script import Flow, Slot
from waypost.domain.dialogue.steps import Act, Collect, Step, reads, writes
from waypost.domain.dialogue.values import SlotType

TYPES: dict[str, SlotType] = {
    "": "any",
    "any": "any",
    "string": "text",
    "str": "text",
    "text": "text",
    "city": "text",
    "integer": "integer",
    "int": "integer",
    "float": "number",
    "number": "number",
    "boolean": "boolean",
    "bool": "boolean",
    "date": "date",
}


def build_flow(shape: FlowShape, layout: Layout, declared: Declared, size: Expansion) -> Flow:
    own = {slot.name: slot for slot in shape.slots}
    steps = [size.counted(build_step(layout, n, declared, own)) for n in range(len(layout.written))]
    collected = dict.fromkeys(step.slot for step in steps if isinstance(step, Collect))
    read = dict.fromkeys(name for step in steps for name in reads(step))
    steps = [_with_declared_outputs(step, declared, collected, size) for step in steps]
    produced = {name for step in steps for name in writes(step)}
    optional = [*own, *(name for name in read if name in declared.slots)]
    given = [*collected, *(name for name in optional if name not in produced)]
    slots = {name: size.counted(_slot(declared.slots.get(name), own.get(name))) for name in given}
    for step, _ in layout.written:
        if step.type == "collect":
            slot = slots[step.slot]
            slots[step.slot] = replace(
                slot,
                validator=step.validator or slot.validator,
                complaint=step.validation_error_message or slot.complaint,
            )
    loose = [name for name in read if name not in slots and name not in produced]
    steps = _with_loose_outputs(steps, declared, set(loose))
    examples = [*shape.trigger.intents, *([spoken(shape.intent)] if shape.intent else [])]
    return Flow(layout.flow, tuple(steps), slots, shape.description.strip(), tuple(examples))


def _slot(shared: SlotShape | None, own: SlotShape | None) -> Slot:
    """Merge the dialogue's and the flow's declarations of a slot. The flow's take precedence."""
    said = {
        key: getattr(shape, key)
        for shape in (shared, own)
        if shape
        for key in shape.model_fields_set
    }
    return Slot(
        TYPES.get(said.get("type", ""), "text"),
        said.get("description", ""),
        said.get("required", True),
        said.get("validator", ""),
        said.get("validation_error_message", ""),
    )


def _with_declared_outputs(
    step: Step, declared: Declared, collected: dict[str, None], size: Expansion
) -> Step:
    """Store each declared output under its own name, unless it was mapped away from a user's
    slot."""
    if not isinstance(step, Act) or step.action not in declared.actions:
        return step
    outputs = dict(step.outputs)
    mapped = {field for fields in outputs.values() for field in fields}
    for name in declared.actions[step.action].outputs or ():
        if name not in mapped:
            outputs[name] = (*outputs.get(name, ()), name)
        elif name not in collected:
            outputs.setdefault(name, (name,))
    return replace(step, outputs=size.counted(outputs))


def _with_loose_outputs(steps: list[Step], declared: Declared, loose: set[str]) -> list[Step]:
    """Fill each slot that has no other source from the last earlier action that lists no
    outputs."""
    last: int | None = None
    found: dict[int, dict[str, tuple[str, ...]]] = {}
    for position, step in enumerate(steps):
        for name in reads(step):
            if last is not None and name in loose:
                found.setdefault(last, {})[name] = (name,)
                loose.remove(name)
        if isinstance(step, Act):
            action = declared.actions.get(step.action)
            last = (
                position
                if not step.outputs and not (action and action.outputs is not None)
                else last
            )
    return [
        replace(step, outputs=found[n]) if n in found and isinstance(step, Act) else step
        for n, step in enumerate(steps)
    ]
