"""The keys of Soni's files. Its older and newer forms can be mixed, so the shapes accept both."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from waypost.adapters.outbound.formats.shapes import AnyCase, ModeName, Shape, Texts

Id = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
StepType = Literal["collect", "action", "say", "confirm", "branch", "set", "while", "call", "link"]


def _declarations(value: object) -> object:
    """Treat a name with no body as an empty declaration."""
    if not isinstance(value, dict):
        return value
    return {name: {} if body is None else body for name, body in value.items()}


def _named(value: object) -> object:
    """A flow's slots as a list, whether they are written as names, as a map or as a list."""
    if isinstance(value, dict):
        return [{"name": n} | (s if isinstance(s, dict) else {}) for n, s in value.items()]
    if isinstance(value, list):
        return [{"name": slot} if isinstance(slot, str) else slot for slot in value]
    return value


def _inline(value: object) -> object:
    """An id in a loop's `do` becomes a step with nothing but that id."""
    if not isinstance(value, list):
        return value
    return [step if isinstance(step, dict) else {"step": step} for step in value]


Condition = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, bool) else v)]


class SlotShape(Shape):
    type: Annotated[str, AnyCase] = ""
    prompt: str = ""
    description: str = ""
    required: bool = True
    validator: str = ""
    validation_error_message: str = ""


class FlowSlot(SlotShape):
    name: Id


class ActionShape(Shape):
    description: str = ""
    inputs: Texts | None = None
    outputs: Texts | None = None


class StepShape(Shape):
    step: Id
    type: Annotated[StepType, AnyCase] | None = None
    jump_to: str = ""
    slot: str = ""
    message: str = ""
    prompt: str = ""
    validator: str = ""
    validation_error_message: str = ""
    call: str = ""
    map_outputs: dict[str, Id] = {}
    on_confirm: str = ""
    on_deny: str = ""
    input: str = ""
    evaluate: Condition = ""
    cases: dict[Any, Id] = {}
    slots: dict[Id, Any] = {}
    condition: Condition = ""
    do: Annotated[list["StepShape"], BeforeValidator(_inline)] = []
    exit_to: str = ""
    target: str = ""


class Trigger(Shape):
    intents: Texts = []


class FlowShape(Shape):
    description: str = ""
    steps: list[StepShape] = []
    process: list[StepShape] = []
    trigger: Trigger = Field(default_factory=Trigger)
    intent: str = ""
    slots: Annotated[list[FlowSlot], BeforeValidator(_named)] = []


class Part(Shape):
    """A whole dialogue, or one file of a folder."""

    description: str = ""
    mode: ModeName | None = None
    flows: Annotated[dict[Id, FlowShape], BeforeValidator(_declarations)] = {}
    slots: Annotated[dict[Id, SlotShape], BeforeValidator(_declarations)] = {}
    actions: Annotated[dict[Id, ActionShape], BeforeValidator(_declarations)] = {}
