"""The keys of Rasa's flows and domain."""

from typing import Any

from pydantic import Field

from waypost.adapters.outbound.formats.shapes import Name, Shape, Texts

SLOT_TYPES = ("text", "float", "bool", "categorical", "list", "any")
NOT_APPLIED = {
    "nlu_trigger": "the calling model picks the flow",
    "force_slot_filling": "the user may still change the subject, unless the mode is `enforce`",
    "silence_timeout": "waypost has no voice channel",
    "translation": "a conversation has one language",
    "image": "a message is only text",
    "custom": "a message is only text",
}


class Slot(Shape):
    type: str = "any"
    values: list[Any] = []
    initial_value: Any = None


class Button(Shape):
    title: str = ""


class SlotTest(Shape):
    name: Name
    value: Any = None


class Variant(Shape):
    text: str = ""
    buttons: list[Button] = []
    channel: str = ""
    condition: list[SlotTest] | str = []


class Domain(Shape):
    slots: dict[str, Slot | None] = {}
    responses: dict[str, list[Variant]] = {}
    actions: list[Any] = []


class Rejection(Shape):
    test: str | bool = Field(alias="if")
    utter: Name


class Arm(Shape):
    test: str | bool | None = Field(default=None, alias="if")
    then: Any = None
    otherwise: Any = Field(default=None, alias="else")


class Step(Shape):
    id: str = ""
    description: str = ""
    next: Any = None

    action: Name | None = None
    collect: Name | None = None
    call: Name | None = None
    link: Name | None = None
    set_slots: list[dict[str, Any]] | None = None
    noop: bool | None = None

    utter: Name | None = None
    ask_before_filling: bool = False
    reset_after_flow_ends: bool = True
    rejections: list[Rejection] = []


class Flow(Shape):
    name: str = ""
    description: str = ""
    guard: str | bool = Field(default=True, alias="if")
    persisted_slots: Texts = []
    steps: list[Any] = Field(min_length=1)
