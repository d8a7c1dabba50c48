"""The playbook tools."""

from typing import Annotated, Any

from pydantic import Field

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp import step_text
from waypost.adapters.inbound.mcp.replies import Worded
from waypost.adapters.inbound.mcp.tool import Arguments, Call, Present, RequestId, Tool, Toolset
from waypost.adapters.outbound.prices import price
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.vocabulary import Mode, Result

_CONTEXT = "Names of context that you have, and of skip conditions that hold."
WaitSeconds = Annotated[float, Field(description="Seconds to wait for a step, up to 50.")]


class GetAvailableWorkflows(Arguments):
    task_description: str = ""
    category: str = ""


class SelectWorkflow(Arguments):
    workflow_id: str
    task: str = Field("", description="The work, in words that let someone else pick it up.")
    inputs: dict[str, Any] = {}
    begin: bool = Field(False, description="Also get the first step.")
    available_context: list[str] = Field([], description=_CONTEXT)
    mcp_servers: list[str] | None = Field(None, description="Your other MCP servers.")
    strict: bool = Field(False, description="Skip any step that lacks required context.")
    mode: Mode | None = Field(None, description="Can only tighten the project's mode.")
    request_id: RequestId = None


class GetNextStep(Arguments):
    ticket: str | None = Field(None, description="From the last reply.")
    result: Result = Field("passed", description="How the step went.")
    note: str = Field("", description="What you did or found in it.")
    output: Any = Field(None, description="JSON that fits the step's `returns`.")
    wait_s: WaitSeconds = 0
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = None
    available_context: list[str] = []
    run_id: str | None = None
    workflow_id: str | None = None
    current_step: int | None = Field(None, ge=0, description="With no ticket: 0, then next_step.")
    request_id: RequestId = None


class ClaimStep(Arguments):
    run_id: str | None = None
    workflow_id: str | None = None
    worker: str = Field("", description="Your name.")
    wait_s: WaitSeconds = 0
    request_id: RequestId = None


class SkipStep(Arguments):
    ticket: str | None = None
    run_id: str | None = None
    reason: str
    request_id: RequestId = None


def select_workflow(call: Call, given: SelectWorkflow) -> object:
    plan = call.app.playbooks.select(**dict(given), cancelled=call.cancelled)
    return Worded(plan, step_text.by_ticket) if given.begin else plan


def get_next_step(call: Call, given: GetNextStep) -> object:
    if not given.ticket and given.current_step is None:
        raise InvalidInput(
            "Invalid arguments", "Give the last reply's ticket, or else current_step and run_id."
        )
    arguments: dict[str, Any] = dict(given) | {"current_step": given.current_step or 0}
    if (model := arguments.pop("model")) and given.cost_usd is None:
        arguments["cost_usd"] = price(model, given.input_tokens, given.output_tokens)
    reply = call.app.playbooks.next_step(**arguments, cancelled=call.cancelled)
    return Worded(reply, step_text.by_ticket if given.ticket else step_text.by_position)


def claim_step(call: Call, given: ClaimStep) -> object:
    reply = call.app.playbooks.claim(**dict(given), cancelled=call.cancelled)
    return Worded(reply, step_text.by_ticket)


def skip_step(call: Call, given: SkipStep) -> object:
    reply = call.app.playbooks.skip_step(**dict(given), cancelled=call.cancelled)
    return Worded(reply, step_text.by_ticket if given.ticket else step_text.by_position)


def toolset(app: App, present: Present) -> Toolset | None:
    playbooks = present.of("playbook")
    if not playbooks:
        return None
    return Toolset(
        [
            Tool(
                "get_available_workflows",
                "Find the playbook for a task, best first. With no task, list them all.",
                GetAvailableWorkflows,
                lambda call, given: call.app.playbooks.available(**dict(given)),
                read_only=True,
            ),
            Tool(
                "select_workflow",
                "Start a run of a playbook and get its plan. Pass begin: true.",
                SelectWorkflow,
                select_workflow,
            ),
            Tool(
                "get_next_step",
                "Close the ticket's step and get the next one, with its prompt. "
                "Call it only once the step is really done.",
                GetNextStep,
                get_next_step,
            ),
            Tool(
                "claim_step",
                "Take one ready step that nobody holds, to work beside other agents.",
                ClaimStep,
                claim_step,
            ),
            Tool(
                "skip_step",
                "Skip the ticket's step, saying why, and get the next one.",
                SkipStep,
                skip_step,
            ),
        ],
        "When a task fits a playbook, call select_workflow with begin: true. Do each step, then "
        "call get_next_step with its ticket, until the run ends.",
        playbooks,
    )
