"""The keys of a playbook file. The published JSON Schema is made from these."""

from typing import Annotated, Any

from pydantic import Field

from waypost.adapters.outbound.formats.safeguards import Safeguards, text_means
from waypost.adapters.outbound.formats.shapes import ModeName, Name, Shape, Texts
from waypost.adapters.outbound.formats.syntax import Key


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


class StepShape(Safeguards):
    is_closed = True

    id: Name = Field(description="The step's name, unique in the file.")
    prompt: str = Field(default="", description="What the agent is told to do.")
    mini_prompt: str = Field(
        default="",
        alias="miniPrompt",
        description="A file under mini-prompts/, in place of `prompt`.",
    )
    required: bool = True
    prerequisites: Prerequisites | None = None
    skip_conditions: Texts = Field(default=[], alias="skipConditions")
    dependencies: Texts = Field(
        default=[], description="Ids of earlier steps that this one builds on."
    )
    outputs: Texts = Field(
        default=[], description="Context that later steps have once this one is done."
    )
    loopback: Loopback | None = None
    max_iterations: int | None = Field(default=None, alias="maxIterations", ge=0)

    def is_another_tools(self, key: str, where: tuple[Key, ...]) -> bool:
        """Agents Playbook's steps stand in phases and have no inline prompt."""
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
    steps: list[StepShape] = []
    phases: list[Phase] = []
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
