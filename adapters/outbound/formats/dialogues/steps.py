"""Converting one parsed step to the domain's step."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from waypost.adapters.outbound.formats.dialogues.conditions import (
    BadExpression,
    parse_case,
    parse_expression,
)
from waypost.adapters.outbound.formats.dialogues.layout import Layout
from waypost.adapters.outbound.formats.dialogues.shapes import ActionShape, SlotShape, StepShape
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.dialogue import steps
from waypost.domain.dialogue.expressions import Constant, Expression, Name
from waypost.domain.dialogue.filling import spoken

_NEEDS: dict[str | None, list[tuple[str, ...]]] = {
    None: [("type",)],
    "collect": [("slot",)],
    "action": [("call",)],
    "say": [("message",)],
    "confirm": [],
    "branch": [("slot", "input", "evaluate"), ("cases",)],
    "set": [("slots",)],
    "while": [("condition",), ("do",)],
    "call": [("target",)],
    "link": [("target",)],
}


class Declared(NamedTuple):
    """What the whole dialogue declares."""

    flows: Mapping[str, object]
    slots: Mapping[str, SlotShape]
    actions: Mapping[str, ActionShape]
    nesting: int


def build_step(
    layout: Layout, position: int, declared: Declared, flow_slots: Mapping[str, SlotShape]
) -> steps.Step:
    """Build a step. Mistakes are reported, and as much of the step as possible is still built."""
    step, where = layout.written[position]
    for keys in _NEEDS[step.type]:
        if not any(getattr(step, key) for key in keys):
            needed = " or ".join(f"`{key}`" for key in keys)
            layout.document.error(f"The step '{step.step}' needs {needed}.", *where)
    if step.condition and step.type not in ("set", "while"):
        message = f"Only `set` and `while` take a condition. Put a branch before '{step.step}'."
        layout.document.error(message, *where, "condition")
    own = {"confirm": "on_confirm", "while": "exit_to"}.get(step.type or "", "jump_to")
    key = own if getattr(step, own) else "jump_to"
    base: dict[str, Any] = {
        "name": f"{layout.flow}.{step.step}",
        "then": layout.then[position],
        "jump": layout.target(position, getattr(step, key), key),
    }
    text = (step.message or step.prompt).strip()
    match step.type:
        case "collect":
            shapes = (flow_slots.get(step.slot), declared.slots.get(step.slot))
            prompts = [text, *(shape.prompt.strip() for shape in shapes if shape)]
            question = next(filter(None, prompts), f"What is the {spoken(step.slot)}?")
            return steps.Collect(**base, slot=step.slot, question=question)
        case "action":
            action = declared.actions.get(step.call) or ActionShape()
            inputs = None if action.inputs is None else tuple(action.inputs)
            return steps.Act(**base, action=step.call, inputs=inputs, outputs=_mapped(step))
        case "confirm":
            on_deny = layout.target(position, step.on_deny, "on_deny")
            question = text or "Shall I go ahead?"
            return steps.Confirm(**base, question=question, slot=step.slot, on_deny=on_deny)
        case "branch":
            named = step.slot or step.input
            subject = Name(named) if named else _expression(layout, position, "evaluate", declared)
            cases, default = _cases(layout, position)
            base["jump"] = base["jump"] if default is None else default
            return steps.Branch(**base, subject=subject or Constant(None), cases=cases)
        case "set":
            condition = _expression(layout, position, "condition", declared)
            return steps.Assign(**base, values=step.slots, condition=condition)
        case "while":
            test = _expression(layout, position, "condition", declared) or Constant(None)
            return steps.Loop(
                **base, condition=test, body=(*layout.bodies[position],) or (position,)
            )
        case "call" | "link":
            if step.target and step.target not in declared.flows:
                message = f"'{step.step}' enters '{step.target}', which is no flow."
                hint = suggestion(step.target, declared.flows)
                layout.document.error(message + hint, *where, "target")
            return steps.Enter(**base, flow=step.target, returns=step.type == "call")
    return steps.Say(**base, message=text)


def _mapped(step: StepShape) -> dict[str, tuple[str, ...]]:
    return {slot: (field,) for field, slot in step.map_outputs.items()}


def _cases(layout: Layout, position: int) -> tuple[tuple[steps.Case, ...], int | None]:
    step, where = layout.written[position]
    cases, default = [], None
    for pattern, name in step.cases.items():
        target = layout.target(position, name, "cases", str(pattern))
        try:
            if pattern == "default":
                default = target
            elif target is not None:
                cases.append(parse_case(pattern, target))
        except BadExpression as error:
            message = f"The case '{pattern}' cannot be read: {error}."
            layout.document.error(message, *where, "cases", str(pattern))
    return tuple(cases), default


def _expression(layout: Layout, position: int, key: str, declared: Declared) -> Expression | None:
    step, where = layout.written[position]
    try:
        return parse_expression(text, declared.nesting) if (text := getattr(step, key)) else None
    except BadExpression as error:
        message = f"The expression of '{step.step}' cannot be read: {error}."
        layout.document.error(message, *where, key)
        return None
