"""The keys of a bot's files."""

from waypost.adapters.outbound.formats.safeguards import Safeguards
from waypost.adapters.outbound.formats.shapes import ModeName, Name, Shape, Texts


class BotConfig(Shape):
    name: str = ""
    behaviors: Texts = []
    description: str = ""
    goal: str = ""
    instructions: Texts = []
    mode: ModeName | None = None
    gate_stages: bool = False


class BaseAction(Safeguards):
    workflow: bool = False
    order: float | None = None
    instructions: Texts = []


class Action(Safeguards):
    name: Name
    order: float | None = None
    instructions: Texts = []


class ActionsWorkflow(Shape):
    actions: list[Action] = []


class Behavior(Shape):
    description: str = ""
    goal: str = ""
    order: float = 999
    instructions: Texts = []
    actions_workflow: ActionsWorkflow | None = None
