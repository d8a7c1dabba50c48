"""The keys of a Spec Kit workflow. Any other gets a warning."""

from typing import Annotated, Any, Literal

from pydantic import Field

from waypost.adapters.outbound.formats.shapes import Name, Shape

Count = Annotated[int, Field(ge=1, le=1_000_000)]


class About(Shape):
    id: str = ""
    name: str = ""
    description: str = ""


class Input(Shape):
    type: Literal["string", "number", "boolean"] = "string"
    required: bool = False
    default: Any = None
    enum: list[Any] | None = Field(default=None, min_length=1)
    prompt: str = ""
    description: str = ""


class Workflow(Shape):
    workflow: About
    inputs: dict[str, Input] = {}
    steps: list[Any] = Field(min_length=1)


class Step(Shape):
    id: Name
    type: str = "command"
    continue_on_error: bool = False


class Arguments(Shape):
    args: Any = ""


class Command(Step):
    command: Name
    input: Arguments = Field(default_factory=Arguments)


class Prompt(Step):
    prompt: Name


class Shell(Step):
    run: Name
    timeout: float = Field(default=300, gt=0, le=100_000_000)
    output_format: Literal["json"] | None = None


class Gate(Step):
    message: Name = "Review required."
    options: list[Name] = Field(default=["approve", "reject"], min_length=1)
    on_reject: Literal["abort", "skip", "retry"] = "abort"
    show_file: str = ""


class If(Step):
    condition: Any
    then: list[Any]
    otherwise: list[Any] = Field(default=[], alias="else")


class Switch(Step):
    expression: Any
    cases: dict[Any, list[Any]]
    default: list[Any] = []


class Loop(Step):
    condition: Any
    steps: list[Any]
    max_iterations: Count = 10


class FanOut(Step):
    items: Any
    step: dict[str, Any]
    max_concurrency: Count = 1


class FanIn(Step):
    wait_for: list[Name]
    output: dict[str, Any] = {}


TYPES: dict[str, type[Step]] = {
    "command": Command,
    "prompt": Prompt,
    "shell": Shell,
    "gate": Gate,
    "if": If,
    "switch": Switch,
    "while": Loop,
    "do-while": Loop,
    "fan-out": FanOut,
    "fan-in": FanIn,
}
