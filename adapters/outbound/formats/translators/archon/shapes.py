"""The keys of an Archon workflow. Any other gets a warning."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from waypost.adapters.outbound.formats.safeguards import text_means
from waypost.adapters.outbound.formats.shapes import Name, Shape, Texts

Count = Annotated[int, Field(ge=1, le=1_000_000)]
NOT_APPLIED = {
    **dict.fromkeys(
        ["allowed_tools", "denied_tools", "hooks", "sandbox"],
        "this limit on the agent's tools is not enforced",
    ),
    **dict.fromkeys(
        ["model", "provider", "effort", "agent", "agents", "skills", "mcp"],
        "the step goes to whichever agent walks the run, as that is set up",
    ),
    **dict.fromkeys(["context", "fresh_context"], "an agent keeps or clears its own memory"),
    **dict.fromkeys(["worktree", "mutates_checkout"], "whoever starts the run picks its folder"),
    "interactive": "a gate always waits for a person",
    "idle_timeout": "an agent's step has no time limit, unless an extension gives it one",
    "delay_ms": "the next try starts at once",
}


class Input(Shape):
    required: bool = False
    default: Any = None
    description: str = ""


class Workflow(Shape):
    name: Name
    description: str = ""
    inputs: dict[str, Input | None] = {}
    returns: Name | None = None
    nodes: list[Any] = Field(min_length=1)


class Loop(Shape):
    prompt: Name | None = None
    command: Name | None = None
    nodes: list[Any] | None = Field(default=None, min_length=1)
    until: Name | None = None
    until_bash: Name | None = None
    until_field: Name | None = None
    max_iterations: Count
    interactive: bool = False
    gate_message: Name = "Go on?"
    signal_completes: bool = False


class GatePart(Shape):
    """Part of a gate. Unknown keys matter here, since one might change what the gate does."""

    model_config = ConfigDict(extra="forbid")


class Rework(GatePart):
    prompt: Name
    max_attempts: Count = 3


class Decision(GatePart):
    id: Name
    label: str = ""


class Approval(GatePart):
    message: Name
    capture_response: bool = False
    on_reject: Rework | None = None
    decisions: list[Annotated[Decision, text_means("id")]] = []


class FanOut(Shape):
    items: Any
    alias: str = Field(default="", alias="as")
    max_parallel: Count = 5
    join: Literal["all_done", "all_success"] = "all_done"


class Retry(Shape):
    max_attempts: Count = 2
    on_error: Literal["transient", "all"] = "transient"


class Node(Shape):
    id: Name
    depends_on: Texts = []
    when: Name | None = None
    trigger_rule: Literal[
        "all_success", "one_success", "none_failed_min_one_success", "all_done"
    ] = "all_success"

    prompt: Name | None = None
    command: Name | None = None
    bash: Name | None = None
    script: Name | None = None
    loop: Loop | None = None
    loop_group: Loop | None = None
    approval: Approval | None = None
    cancel: str | None = None
    include: Name | None = None
    workflow: Name | None = None

    runtime: Literal["bun", "uv"] | None = None
    deps: Texts = []
    given: dict[str, Any] = Field(default={}, alias="with")
    input: str = ""
    isolation: Literal["inherit", "worktree"] = "inherit"
    fan_out: FanOut | None = None
    output_format: dict[str, Any] | None = None
    timeout: float = Field(default=120_000, gt=0, le=100_000_000_000)
    retry: Retry | None = None
