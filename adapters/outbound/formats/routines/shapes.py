"""The keys of a routine file."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from waypost.adapters.outbound.formats.shapes import Shape, Texts

Milliseconds = Annotated[int, Field(ge=0, le=10**12)]
Count = Annotated[int, Field(ge=1, le=10**12)]

Remark = Annotated[
    str, BeforeValidator(lambda v: " ".join(map(str, v)) if type(v) is list else str(v))
]
"""Documentation. No value of it is an error."""


class StepShape(Shape):
    id: str = ""
    action: str = ""
    mcp_tool: str = ""
    tool: str = ""
    args: Any = None
    await_condition: str = ""
    skip_if: str = ""
    timeout_ms: Milliseconds | None = None
    delay_before_ms: Milliseconds = 0
    delay_after_ms: Milliseconds = 0
    delay_after: Milliseconds = 0
    delay_ms: Milliseconds = 0
    on_failure: Any = None
    repeat: Count = 1
    repeat_until: str = ""
    max_iterations: Count | None = None
    repeat_until_timeout_ms: Milliseconds | None = None
    poll_interval_ms: Count | None = None
    description: Remark = ""
    phase: Remark = ""
    location: Any = None
    """Documentation only. It is declared so that it is not reported as a misspelt `action`."""


class Config(Shape):
    strict_steps: bool = False
    repeat_until_max_iterations: Count = 25
    repeat_until_timeout_ms: Milliseconds = 2_000
    poll_interval_ms: Count | None = None


class RangeShape(Shape):
    enabled: bool | None = None
    start_step: str = ""
    end_step: str = ""
    exit_conditions: Texts = []
    on_exit: str = ""


class LoopShape(Shape):
    enabled: bool | None = None
    repeat_from_step: str = ""
    start_step: str = ""
    stop_conditions: Texts = []
    exit_conditions: Texts = []
    max_iterations: Count | None = None
    delay_between_loops_ms: Milliseconds = 0
    inner: RangeShape | None = None
    outer: RangeShape | None = None


class Link(Shape):
    routine: str
    progress_gate: Annotated[int, Field(ge=-(10**12), le=10**12)] | None = None


class RoutineShape(Shape):
    name: Remark = ""
    description: Remark = ""
    mode: Remark = ""
    config: Config = Field(default_factory=Config)
    steps: list[StepShape] = []
    loop: LoopShape | None = None
    chain: list[
        Annotated[Link, BeforeValidator(lambda v: {"routine": v} if isinstance(v, str) else v)]
    ] = []
