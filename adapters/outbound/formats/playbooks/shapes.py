"""The keys of a playbook file. The published JSON Schema is made from these."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema

from waypost.adapters.outbound.formats.playbooks.durations import seconds_in
from waypost.adapters.outbound.formats.playbooks.guard_shapes import (
    Approval,
    Condition,
    Routing,
    Verifying,
)
from waypost.adapters.outbound.formats.safeguards import text_means
from waypost.adapters.outbound.formats.shapes import AnyCase, ModeName, Name, Shape, Texts
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.workflow.steps import MAX_AT_ONCE


def _seconds(value: object) -> float:
    if (seconds := seconds_in(value)) is None:
        raise ValueError("expected a length of time with its unit, such as 90s, 10m or 2h")
    return seconds


def _at_once(value: object) -> int:
    if isinstance(value, bool):
        return MAX_AT_ONCE if value else 0
    if not isinstance(value, int) or value < 1:
        raise ValueError("expected true, or the most that may be under way at once")
    return int(value)


def _used(value: object) -> object:
    if isinstance(value, dict):
        return value
    if isinstance(value, bool | list) or not str(value).strip():
        raise ValueError("expected a playbook's name, or its `inputs` and `steps`")
    return str(value).strip()


Duration = Annotated[
    float | None,
    BeforeValidator(_seconds),
    WithJsonSchema({"type": "string", "pattern": r"^\s*([0-9.]+\s*[A-Za-z]+\s*)+$"}),
]
AtOnce = Annotated[
    int, BeforeValidator(_at_once), WithJsonSchema({"type": ["boolean", "integer"], "minimum": 1})
]
Used = Annotated[
    str | dict[str, Any] | None,
    PlainValidator(_used),
    WithJsonSchema({"anyOf": [{"type": ["string", "number"], "minLength": 1}, {"type": "object"}]}),
]
Items = Annotated[Any, WithJsonSchema({"type": ["string", "array"]})]


class Prerequisites(Shape):
    is_closed = True

    required_context: Texts = Field(
        default=[], alias="requiredContext", description="What the step needs."
    )
    optional_context: Texts = Field(
        default=[], alias="optionalContext", description="What would help."
    )
    skip_conditions: Texts = Field(
        default=[],
        alias="skipConditions",
        description="Skip the step if one of these is in the context.",
    )
    mcp_servers: Texts = Field(
        default=[], alias="mcpServers", description="Servers that the step needs."
    )


class Loopback(Shape):
    target_phase: str = Field(default="", alias="targetPhase")
    target_step: str = Field(default="", alias="targetStep")


class StepShape(Shape):
    """It does one thing: a prompt, `run`, `ask`, `value`, `steps`, `uses`, `wait` or `finish`."""

    is_closed = True
    synonyms: ClassVar = {
        **dict.fromkeys(["if", "condition"], "when"),
        **dict.fromkeys(["dependson", "after"], "needs"),
        **dict.fromkeys(["command", "cmd", "script"], "run"),
        **dict.fromkeys(["loop", "each", "items", "withitems", "matrix"], "for_each"),
        **dict.fromkeys(["retry", "retries", "continueonerror"], "on_failure"),
        **dict.fromkeys(["while", "repeat"], "until"),
        **dict.fromkeys(["schema", "outputschema", "outputformat"], "returns"),
        "choices": "options",
        "inputs": "with",
    }

    id: Name = Field(description="The step's name, unique in the file.")
    prompt: str = Field(default="", description="What the agent is told to do.")
    mini_prompt: str = Field(
        default="",
        alias="miniPrompt",
        description="A file under mini-prompts/, in place of `prompt`.",
    )
    prompt_file: Name | None = Field(
        default=None, description="A prompt's file, from the playbook's folder."
    )
    run: Name | None = Field(default=None, description="A shell command that waypost runs.")
    shell: str = Field(default="", description="The shell for `run`, such as bash.")
    keep: bool = Field(default=False, description="Do `run` again if the files change later.")
    ask: Name | None = Field(default=None, description="A question that only a person answers.")
    options: list[Name] = Field(default=[], min_length=1, description="The answers to `ask`.")
    value: Any = Field(default=None, description="An expression whose value is the output.")
    steps: list["StepShape"] | None = Field(default=None, min_length=1, description="A group.")
    uses: Used = Field(default=None, description="Another playbook, by its name or written out.")
    given: dict[str, Any] = Field(default={}, alias="with", description="The inputs of `uses`.")
    wait: Duration = Field(default=None, description="A pause, such as 10m.")
    finish: Annotated[Literal["success", "failure"] | None, AnyCase] = Field(
        default=None, description="End the playbook here."
    )
    reason: str = Field(default="", description="Why `finish` ends it.")

    when: Condition = Field(default=None, description="Skip the step unless this holds.")
    needs: Texts | None = Field(
        default=None, description="The siblings that must end first. By default, the one before."
    )
    for_each: Items = Field(default=None, description="Take the step once for each item.")
    alias: str = Field(default="", alias="as", description="A second name for `item`.")
    parallel: AtOnce = Field(
        default=False, description="True, or the most items or steps under way at once."
    )
    until: Condition = Field(default=None, description="Repeat the step until this holds.")
    max: int = Field(default=3, ge=1, description="The rounds of `until` before a person is asked.")
    returns: Any = Field(default=None, description="The JSON Schema of its output.")
    timeout: Duration = Field(default=None, description="After this time the step has failed.")
    env: dict[str, Any] = Field(default={}, description="Variables for `run` and `verify`.")
    approval: Approval = Field(
        default="none", description="`required` closes the step only after a person's yes."
    )
    verify: Verifying = Field(
        default=None, description="What waypost checks when the step is closed."
    )
    on_failure: Routing = Field(default=None, description="Where the run goes if this step fails.")
    agent: str = Field(default="", description="The agent that `waypost run` gives the step to.")
    read_only: bool = Field(default=False, description="The step must change no file.")
    isolate: bool = Field(default=False, description="Give parallel work its own worktree.")

    required: bool = Field(default=True, description="False lets the agent skip the step.")
    prerequisites: Prerequisites | None = Field(
        default=None, description="The context and the servers that it needs."
    )
    skip_conditions: Texts = Field(
        default=[], alias="skipConditions", description="Context that skips the step."
    )
    dependencies: Texts = Field(
        default=[], description="Ids of earlier steps that this one builds on."
    )
    outputs: Texts = Field(
        default=[], description="Context that later steps have once this one is done."
    )
    loopback: Loopback | None = Field(default=None, description="Agents Playbook's `on_failure`.")
    max_iterations: int | None = Field(
        default=None, alias="maxIterations", ge=0, description="The cap of `loopback`."
    )

    def is_another_tools(self, key: str, where: tuple[Key, ...]) -> bool:
        """Whether a key is Agents Playbook's, whose steps are in phases and have no inline
        prompt."""
        in_its_format = where[0] == "phases" and not self.prompt
        return in_its_format and key in ("conditional", "condition", "iterative")


class Phase(Shape):
    phase: str = ""
    name: str = ""
    description: str = ""
    required: bool = Field(default=True, description="False makes each of its steps optional.")
    steps: list[StepShape] = []


class Execution(Shape):
    allow_skipping: bool = Field(default=True, alias="allowSkipping")
    require_explicit_approval: bool = Field(default=False, alias="requireExplicitApproval")
    max_iterations: int = Field(default=3, alias="maxIterations", ge=0)
    strict: bool = False


class SkipCondition(Shape):
    condition: str
    message: str = ""
    description: str = ""
    affects_steps: Texts = []


class Advice(Shape):
    rule: str = ""
    trigger: str = ""
    message: str = ""
    phases: Texts = []


class OutcomeShape(Shape):
    is_closed = True

    command: str = Field(min_length=1, description="The run is a success if this exits 0.")
    env: dict[str, Any] = Field(default={}, description="Variables, which may hold the inputs.")
    timeout: Duration = None


class Playbook(Shape):
    """A process for an agent to follow, step by step. Its id is the file's stem."""

    name: str = ""
    description: str = Field(default="", description="When to use it. Agents search this.")
    category: str = ""
    tags: Texts = []
    mode: ModeName | None = Field(
        default=None, description="What happens when the agent departs from it."
    )
    strict: bool = Field(default=False, description="Skip any step that lacks required context.")
    gate_stages: bool = Field(
        default=False, description="Wait for a person at the end of every phase."
    )
    inputs: dict[str, Any] = Field(
        default={}, description="A JSON Schema for each input. One with no `default` is required."
    )
    outcome: OutcomeShape | None = Field(
        default=None, description="What decides, when a run ends, whether it succeeded."
    )
    steps: list[StepShape] = Field(default=[], description="The steps, in order.")
    phases: list[Phase] = Field(default=[], description="Named stages, in place of `steps`.")
    metadata: dict[str, Any] = {}
    execution: Execution | None = None
    skip_conditions: list[Annotated[SkipCondition, text_means("condition")]] = Field(
        default=[], alias="skipConditions"
    )
    validation_rules: list[Advice] = Field(default=[], alias="validationRules")
    notifications: list[Advice] = []
    agent_instructions: Any = Field(default=None, alias="agentInstructions")


class FrontMatter(Shape):
    mcp_servers: Texts = []
    context: Texts = []
    optional: Texts | bool = []
    outputs: Texts = []
    skip_conditions: Texts = []
