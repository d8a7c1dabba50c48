"""The keys of a WorkRail workflow. Any other gets a warning."""

from typing import Annotated, Any, Literal

from pydantic import AliasGenerator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from waypost.adapters.outbound.formats.shapes import Name, Shape, Texts

IDLE = (
    *("$schema", "version", "about", "examples", "metricsProfile", "recommendedPreferences"),
    *("validatedAgainstSpecVersion", "notesOptional", "functionReferences", "modelTier", "title"),
    *("hasValidation", "id", "description"),
)
NOT_APPLIED = {"features": "the prose that it adds is built into WorkRail"}


class Part(Shape):
    model_config = ConfigDict(alias_generator=AliasGenerator(alias=to_camel))


class Dimension(Part):
    id: Name
    purpose: str = ""
    levels: list[Name] = Field(min_length=1)


class Assessment(Part):
    id: Name
    purpose: str = ""
    dimensions: list[Dimension] = Field(min_length=1)


class Workflow(Part):
    id: str = ""
    name: str = ""
    description: str = ""
    steps: list[Any] = Field(min_length=1)
    assessments: list[Assessment] = []
    meta_guidance: list[Any] = []
    preconditions: list[Any] = []
    clarification_prompts: list[Any] = []
    references: list[Any] = []
    function_definitions: list[Any] = []


class Blocks(Part):
    goal: Any = None
    constraints: list[Any] = []
    procedure: list[Any] = []
    output_required: dict[str, Any] = {}
    verify: list[Any] = []


class Fragment(Part):
    when: Any = None
    text: str


class Source(Part):
    kind: Literal["artifact_contract", "context_variable"]
    condition: Any = None


class Loop(Part):
    type: Literal["while", "until", "for", "forEach"]
    max_iterations: Annotated[int, Field(ge=1, le=1_000)]
    condition: Any = None
    condition_source: Source | None = None
    items: Name | None = None
    count: int | Name | None = None
    item_var: Name = "currentItem"
    index_var: Name = "currentIndex"
    iteration_var: Name = "currentIteration"

    @property
    def is_decided(self) -> bool:
        """Whether it ends when one of its steps says so."""
        kind = self.condition_source and self.condition_source.kind
        return self.type in ("while", "until") and kind == "artifact_contract"


class Contract(Part):
    contract_ref: Name
    required: bool = True


class Trigger(Part):
    model_config = ConfigDict(extra="forbid")

    any_equals_level: Name
    for_assessment: Name | None = None


class Effect(Part):
    kind: Literal["require_followup"] = "require_followup"
    guidance: str = ""


class Consequence(Part):
    when: Trigger
    effect: Effect


class Confirmation(Part):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["human_approval", "coordinator_eval"]
    condition: Any = None


class Call(Part):
    template_id: Name
    args: dict[str, Any] = {}


class Delegation(Part):
    workflow_id: Name
    goal: str = ""
    run_condition: Any = None
    args: dict[str, Any] = {}
    context_mapping: dict[str, Name] = {}


class Step(Part):
    id: Name
    type: Literal["loop", "parallel"] | None = None
    title: str = ""
    run_condition: Any = None
    require_confirmation: Any = False

    prompt: str = ""
    prompt_blocks: Blocks | None = None
    prompt_fragments: list[Fragment] = []
    agent_role: str = ""
    guidance: Texts = []
    function_definitions: list[Any] = []
    validation_criteria: Any = None
    output_contract: Contract | None = None
    assessment_refs: Texts = []
    assessment_consequences: list[Consequence] = []

    loop: Loop | None = None
    body: Any = None
    template_call: Call | None = None
    parallel_delegations: list[Delegation] = []
